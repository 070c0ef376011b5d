"""A small causal Transformer over years, and its training."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from climbrief.common.arrays import Floats
from climbrief.sea_level.emulator.cases import MEMORIES, DrivenRun
from climbrief.sea_level.emulator.pooling import BLOCK, System

# Each head favours recent years by its own e-folding time. There is no calendar, so no date can be memorised.
_HEAD_MEMORIES = (10.0, 50.0)
_LEARNING_RATE = 0.01
# Of every weight. A correction survives this prior only if the runs give real evidence for it.
_PRIOR_SD = 0.3


class Transformer(eqx.Module):
    """One block of attention and a perceptron, shared by all climate models, each of which has an embedding."""

    reader: eqx.nn.Linear
    embeddings: Array
    projector: eqx.nn.Linear
    mixer: eqx.nn.Linear
    perceptron: eqx.nn.MLP
    readout: Array

    def __init__(self, channels: int, models: int, width: int, key: Array) -> None:
        keys = jax.random.split(key, 4)
        self.reader = eqx.nn.Linear(channels, width, key=keys[0])
        self.embeddings = jnp.zeros((models, width))
        self.projector = eqx.nn.Linear(width, 3 * width, key=keys[1])
        self.mixer = eqx.nn.Linear(width, width, key=keys[2])
        self.perceptron = eqx.nn.MLP(width, width, 2 * width, depth=1, activation=jax.nn.silu, key=keys[3])
        # Training starts from no correction at all.
        self.readout = jnp.zeros(width)

    def __call__(self, tokens: Array, model: Array) -> Array:
        """The correction for each of a sequence of years that lie `BLOCK` apart."""
        state = jax.vmap(self.reader)(tokens) * (1 + self.embeddings[model])
        state += jax.vmap(self.mixer)(self._attend(state))
        state += jax.vmap(self.perceptron)(state)
        return jnp.dot(state, self.readout)

    def _attend(self, state: Array) -> Array:
        length, heads = len(state), len(_HEAD_MEMORIES)
        queries, keys, values = jax.vmap(self.projector)(state).reshape(length, 3, heads, -1).transpose(1, 2, 0, 3)
        age = BLOCK * np.subtract.outer(np.arange(length), np.arange(length))
        recency = np.where(age >= 0, -age / np.array(_HEAD_MEMORIES)[:, None, None], -np.inf)
        attention = jax.nn.softmax(queries @ keys.mT / np.sqrt(keys.shape[-1]) + recency)
        return jnp.reshape((attention @ values).transpose(1, 0, 2), (length, -1))


def _tokens(case: DrivenRun) -> Floats:
    """By phase, block and channel. A year attends to itself and to every `BLOCK`th year before it."""
    smooth = case.state(MEMORIES[0])
    padded = np.pad(smooth, [(0, -len(smooth) % BLOCK), (0, 0)], mode="edge")
    return padded.reshape(-1, BLOCK, smooth.shape[1]).swapaxes(0, 1)


@eqx.filter_jit
def _every_phase(network: Transformer, tokens: Array, model: Array) -> Array:
    return jax.vmap(network, in_axes=(0, None))(tokens, model).T.ravel()


def corrections(networks: list[Transformer], case: DrivenRun, model: int) -> Floats:
    """By network and year."""
    tokens, index = jnp.asarray(_tokens(case)), jnp.asarray(model)
    return np.array([_every_phase(network, tokens, index) for network in networks], dtype=float)[:, : len(case.years)]


def train(cases: list[DrivenRun], levels: Floats, system: System, *, width: int, steps: int, key: Array) -> Transformer:
    """The most probable network given the levels, with the linear layer integrated out.

    It is thus trained only on what that layer cannot explain. Each block's mean is paired with its middle year.
    """
    tokens = jnp.asarray(np.array([_tokens(case)[BLOCK // 2] for case in cases]))
    network = Transformer(tokens.shape[-1], len(system.membership), width, key)
    return _descend(network, tokens, jnp.asarray(levels), System(*map(jnp.asarray, system)), steps)


@eqx.filter_jit
def _descend(network: Transformer, tokens: Array, levels: Array, system: System, steps: int) -> Transformer:
    start, structure = eqx.partition(network, eqx.is_array)
    schedule = optax.cosine_decay_schedule(_LEARNING_RATE, steps)
    optimiser = optax.adam(schedule)
    models = system.membership.argmax(axis=0)

    def loss(weights: Transformer) -> Array:
        misfit: Array = system.misfit(levels - jax.vmap(eqx.combine(weights, structure))(tokens, models))
        return misfit + sum(jnp.square(array / _PRIOR_SD).sum() for array in jax.tree.leaves(weights))

    def step(_: Array, carried: tuple[Transformer, optax.OptState]) -> tuple[Transformer, optax.OptState]:
        weights, state = carried
        updates, state = optimiser.update(jax.grad(loss)(weights), state, weights)
        return optax.apply_updates(weights, updates), state

    trained: Transformer = eqx.combine(jax.lax.fori_loop(0, steps, step, (start, optimiser.init(start)))[0], structure)
    return trained
