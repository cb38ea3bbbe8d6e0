"""What mock hardware lacks for a rehearsal: a teacher's hand, and a scale."""
