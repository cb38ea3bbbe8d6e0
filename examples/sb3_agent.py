"""Train Stable-Baselines3's SAC to pour any amount in Pour-v0.

pip install stable-baselines3
python examples/sb3_agent.py pour.npz --rollouts 400
"""

import argparse

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward
from stable_baselines3 import SAC

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("model", help="a model of Darias's pours, from `primos fit`")
parser.add_argument("--rollouts", type=int, default=400)
arguments = parser.parse_args()

env = gymnasium.make("primos_ros.learning:Pour-v0", model=arguments.model)
# Networks learn best from values near 1. The bowl stays where it is, so only the target matters.
targets = gymnasium.spaces.Box(-np.inf, np.inf, (1,))
env = TransformObservation(env, lambda seen: (seen[:1] - 100) / 50, targets)
env = TransformReward(env, lambda reward: reward / 20)

agent = SAC(
    "MlpPolicy",
    env,
    learning_rate=3e-3,
    learning_starts=50,
    batch_size=64,
    gradient_steps=8,
    ent_coef="auto_0.1",
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
)
agent.learn(arguments.rollouts)

for grams in (50, 100, 150):
    seen, _ = env.reset(options={"target": {"grams": grams}})
    *_, info = env.step(agent.predict(seen, deterministic=True)[0])
    print(f"Asked for {grams} g: {info['outcomes']}")
