"""What a release says about itself, in the same words in every file and in the catalog."""

from platmag.product.identity import Identity

GOOD_ROWS = (
    "A row is good where B_FLAG and NaN_FLAG are both 0. "
    "Storms are good data: require KP_DST_FLAG 0 only to keep quiet times."
)


def title(identity: Identity) -> str:
    what = "calibrated platform magnetometer data"
    label = "SIMULATED " if identity.simulated else ""
    return f"{identity.name}: {label}{what}, version {identity.version}"


def caveats(identity: Identity) -> list[str]:
    """What a user must know before trusting the values."""
    sentences = []
    if identity.simulated:
        sentences.append("These data are simulated: no satellite measured them.")
    if identity.reference.coarse:
        sentences.append(
            "The reference field is coarse, and its errors pass into the calibration: "
            "do not use these data where a few nT matter."
        )
    return sentences


def summary(identity: Identity) -> str:
    """The caveats, how the data were made, and the producer's own description."""
    origin = (
        f"Vector magnetic field along the orbit, calibrated against "
        f"{identity.reference.description} by the {identity.method} method "
        f"of platmag {identity.platmag_version}."
    )
    return " ".join(filter(None, [*caveats(identity), origin, identity.description]))


def citation(identity: Identity) -> str:
    """The producer's citation, or else one put together from what the producer did state."""
    credit = identity.credit
    parts = [credit.author, title(identity), credit.institution, credit.doi]
    return credit.citation or ". ".join(part.removesuffix(".") for part in parts if part)
