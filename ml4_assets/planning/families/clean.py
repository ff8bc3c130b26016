"""The step that opens every recipe."""

from collections.abc import Iterable

from ml4_assets.config import Ml4Config
from ml4_assets.steps.basic.clean import Clean


def cleaner(cfg: Ml4Config, names: Iterable[str]) -> Clean:
    """Return the step that types these columns as the config declares them."""
    data, wanted = cfg.data, set(names)
    quantities = {data.weight_column, data.exposure_column, data.target_column, *data.num_features}
    numbers = {name for name in wanted if name in quantities}
    dates = wanted & set(data.date_columns)
    strings = wanted - numbers - dates
    prose = {*data.text_domain, *data.mt_domain, *data.wt_domain, *data.embedding_domain}
    texts = strings & (
        prose
        | {*data.device_info_domain, *data.vector_domain, *data.json_domain, *data.quantity_domain}
    ) - set(data.cat_features)
    # A link is only followed, unless it is declared to be a category too.
    features = set(data.cat_features) - cfg.structural_columns() - set(data.drop_columns)
    texts |= strings & cfg.related.links.keys() - features
    return Clean(
        numbers=tuple(sorted(numbers)),
        categories=tuple(sorted(strings - texts)),
        texts=tuple(sorted(texts)),
        dates=tuple(sorted(dates)),
        decimal_marks={k: v for k, v in sorted(data.decimal_marks.items()) if k in numbers},
        date_formats={k: v for k, v in sorted(data.date_formats.items()) if k in dates},
        time_zones=tuple(pair for pair in sorted(data.time_zones.items()) if pair[0] in dates),
    )


def table_cleaner(cfg: Ml4Config) -> Clean:
    """Return the step that types every column that the config names, class labels aside."""
    names = {*cfg.input_columns(), *cfg.structural_columns(), cfg.split.time_column}
    if cfg.data.problem_type != "regression":
        names.remove(cfg.target)
    return cleaner(cfg, (name for name in names if name is not None))
