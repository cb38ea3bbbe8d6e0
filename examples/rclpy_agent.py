"""Pour 120 g with nothing but rclpy, on a running simulator and an executor that has a model."""

import rclpy
from primos_ros.msg import Outcome, Status
from primos_ros.srv import Describe, Execute, Reset

TARGET = 120.0

rclpy.init()
node = rclpy.create_node("agent")
services = {Describe: "executor/describe", Execute: "executor/execute", Reset: "simulator/reset"}
clients = {kind: node.create_client(kind, name) for kind, name in services.items()}


def call(kind, **fields):
    if not clients[kind].wait_for_service(timeout_sec=20):
        raise SystemExit(f"Nothing offers {services[kind]}. Launch the simulation first.")
    future = clients[kind].call_async(kind.Request(**fields))
    rclpy.spin_until_future_complete(node, future, timeout_sec=120)
    if not future.done() or future.result().status.code != Status.OK:
        raise SystemExit(future.result().status.message if future.done() else "No answer.")
    return future.result()


model_id, aim = call(Describe).model_id, TARGET
for _ in range(5):
    call(Reset)  # refills the cup
    rollout = call(Execute, target=[Outcome(name="grams", value=aim)], model_id=model_id).rollout
    if not rollout.outcomes:
        raise SystemExit("The scale is silent.")
    grams = rollout.outcomes[0].value
    print(f"α = {[round(a, 2) for a in rollout.alpha]} poured {grams:g} g")
    if abs(grams - TARGET) <= 6:
        break
    aim += 0.7 * (TARGET - grams)  # ask the model for more, or less
rclpy.shutdown()
