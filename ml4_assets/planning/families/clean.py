"""The step that opens every recipe."""

from collections.abc import Iterable

from ml4_assets.config import Ml4Config
from ml4_assets.steps.basic.clean import Clean


def cleaner(cfg: Ml4Config, names: Iterable[str]) -> Clean:
    """Return the step that types these columns as the config declares them."""
    data, wanted = cfg.data, set(names)
    numbers, dates = wanted & set(data.num_features), wanted & set(data.date_columns)
    strings = wanted - numbers - dates
    prose = {*data.text_domain, *data.mt_domain, *data.wt_domain, *data.embedding_domain}
    texts = strings & (prose | set(data.device_info_domain)) - set(data.cat_features)
    return Clean(
        numbers=tuple(sorted(numbers)),
        categories=tuple(sorted(strings - texts)),
        texts=tuple(sorted(texts)),
        dates=tuple(sorted(dates)),
        decimal_marks={k: v for k, v in sorted(data.decimal_marks.items()) if k in numbers},
        date_formats={k: v for k, v in sorted(data.date_formats.items()) if k in dates},
    )
