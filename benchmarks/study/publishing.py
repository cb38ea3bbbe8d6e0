"""Tables and figures."""


def publish(found, figures):
    print(len(found))
