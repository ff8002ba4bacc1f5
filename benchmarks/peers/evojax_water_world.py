"""EvoJAX's own WaterWorld and policy, in one compiled scan, for a process that `jax_control.start` set up."""

import functools
import logging
import operator
import time

import numpy as np

STEPS = 500


@functools.cache
def _program():
    import jax
    from evojax.policy.mlp import MLPPolicy
    from evojax.task.waterworld import WaterWorld

    task, policy = WaterWorld(max_steps=STEPS), MLPPolicy(152, [100], 4, "softmax", logging.getLogger(__name__))

    @jax.jit
    def play(weights, state):
        def step(state, _):
            state, reward, _ = task.step(state, policy.get_actions(state, weights, None)[0])
            return state, reward

        return jax.lax.scan(step, state, length=STEPS)[1].sum(axis=0)

    return jax, task, play


def run(weights, batch, seed):
    """The scores of an episode for each row of weights, and the seconds that they took, without the resets."""
    jax, task, play = _program()
    keys, scores, seconds = jax.random.split(jax.random.PRNGKey(seed), len(weights)), [], 0.0
    everything = jax.numpy.asarray(weights, "float32"), task.reset(keys)  # each size of reset compiles for a minute
    for first in range(0, len(weights), batch):
        arguments = jax.block_until_ready(jax.tree.map(operator.itemgetter(slice(first, first + batch)), everything))
        started = time.process_time()
        scores.append(np.asarray(play(*arguments)))
        seconds += time.process_time() - started
    return np.concatenate(scores), seconds
