"""Training on the free energy of a Hamiltonian that the data are known to have."""

from dataclasses import replace

import xytopo as xt
from xytopo.core.errors import InputError
from xytopo.hamiltonians import XY, HamiltonianLike, parse
from xytopo_gan.training.presets import Preset

#: The likelihood's gradient is far noisier than the free energy's, so beside that it counts less.
LIKELIHOOD_SHARE = 0.05
#: The data are audited on so many sites at most, and at this level.
_AUDITED_SITES, _ALPHA = 2**19, 0.005


def with_hamiltonian(preset: Preset, hamiltonian: HamiltonianLike | None) -> Preset:
    """The settings with this Hamiltonian's free energy added, once they are known to allow it."""
    if hamiltonian is not None:
        likelihood = LIKELIHOOD_SHARE * preset.likelihood
        preset = replace(preset, hamiltonian=str(parse(hamiltonian)), likelihood=likelihood)
    if preset.family == "unet" and (preset.likelihood or preset.hamiltonian):
        raise InputError(
            f"the {preset.name} preset does not know its density, so it learns from data "
            "alone: leave out the Hamiltonian, or take the spinwave preset"
        )
    if preset.family != "unet" and preset.crps:
        raise InputError("only a U-Net learns by crps: set it to 0, and use the likelihood")
    if not (preset.adversarial or preset.crps or preset.likelihood or preset.hamiltonian):
        raise InputError(
            "this preset has no loss: set adversarial, crps, likelihood or hamiltonian"
        )
    if preset.hamiltonian is None:
        return preset
    model = parse(preset.hamiltonian)
    if not isinstance(model, XY) or model.couplings["field"]:
        raise InputError(f"the free energy must be of an XY model with no field, not of {model}")
    return replace(preset, hamiltonian=str(model))


def check_data(spins: xt.Spins, hamiltonian: str) -> None:
    """Refuse data that an audit finds to be of another Hamiltonian, given their defects."""
    some = spins[:: 1 + spins.values.size // _AUDITED_SITES]
    pinned = some.replace(defects=xt.winding_numbers(some), log_q=None)
    found = xt.audit(pinned, hamiltonian=hamiltonian, alpha=_ALPHA)
    if found.verdict == "different":
        why = f" {found.diagnoses[0].text}" if found.diagnoses else ""
        raise InputError(
            f"these data are not in equilibrium under {hamiltonian} (p = {found.p_value:.2g})."
            f"{why} See 'xytopo audit', or leave out the Hamiltonian to learn the data as they are"
        )
