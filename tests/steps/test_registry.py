from ml4_assets.recipe import Locus
from ml4_assets.steps.registry import registry

PARSERS = "email url ip useragent device_info names address zip phone creditcard iban vat"
GLOBAL = {
    *(f"stateless.{name}" for name in [*PARSERS.split(), "time", "match", "dirty"]),
    *("clean", "select", "impute", "cat_impute", "power", "cyclical"),
    *("contrast_encode", "clustering", "temporal_lags"),
    *("text", "weighted_token", "gamma_poisson", "embedding"),
    *("interactions", "interactions.concat", "interactions.bin"),
}
FOLD_LOCAL = {
    *("target_encode", "cv_cat_num", "group_rank", "entity_cardinality"),
    *("text_linear", "multi_token", "select"),
}


def kinds(locus):
    return {kind for kind, step in registry().items() if locus in step.loci}


def test_the_thirty_eight_core_kinds_are_registered_in_their_loci():
    assert (len(GLOBAL), len(FOLD_LOCAL)) == (31, 7)
    assert kinds(Locus.GLOBAL) >= GLOBAL
    assert kinds(Locus.FOLD_LOCAL) >= FOLD_LOCAL
