"""Which columns are kept, and which are derived from them."""

from datetime import timedelta
from typing import Literal

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ml4_assets.config.section import Duration, Section, Share

Ranker = Literal["lgbm", "catboost"]
Aggregation = Literal["MEAN", "MEDIAN", "STD", "MIN", "MAX", "SUM", "NUNIQUE"]
BinningMethod = Literal["consensus", "kmeans"]
Operator = Literal["PL", "MI", "DI", "MU"]


class SelectionConfig(Section):
    """The declared pass judges the user's columns, the engineered pass what the recipe builds."""

    fs_enabled: bool = True
    """Whether weak columns are dropped at all."""
    fs_engineered: bool = False
    """Whether a second pass drops weak engineered columns."""
    fs_rankers: list[Ranker] = Field(default=["lgbm", "catboost"], min_length=1)
    """A column stands at its best position under any of these. CatBoost needs a categorical."""
    fs_min_features: PositiveInt = 30
    """A pass leaves this many columns or fewer alone, and never cuts below it."""
    fs_max_features: PositiveInt = 300
    """The most columns that a pass keeps, protected ones aside."""
    fs_importance_share: Share = 0.99
    """A pass keeps the columns that make up this share of any ranker's importance."""
    fs_rounds: PositiveInt = 100
    """Boosting rounds of the declared pass's rankers."""
    fs_revert_margin: Share = 0.1
    """A prune that loses more than this share of the skill is undone. 0 skips the probe."""
    fs_noise_probe: bool = True
    """Report the columns that do no better than random numbers."""
    fs_sample_rows: int = Field(default=20_000, ge=500)
    """The most rows that any planning model reads."""
    overcorrelated_threshold: Share = 0.95
    """Of two numeric columns whose |r| is above this, the lower-ranked one goes."""
    drop_duplicate_categoricals: bool = True
    """Of two categoricals that partition the rows alike, keep one."""


class StatefulConfig(Section):
    """Features that are learned from the training rows."""

    add_clustering_encoding: bool = False
    """Give each numeric a bucket (`_CL`) and its distance to the bucket's centre (`_CL_DIST`)."""
    clustering_max_k: int = Field(default=15, ge=2)
    """The most buckets per column."""
    clustering_binning_method: BinningMethod = "consensus"
    """`consensus` takes the median of three sets of edges; `kmeans` picks k by silhouette."""
    clustering_exact: bool = False
    """Find the edges from every row, and not from 1,000 evenly spaced quantiles."""

    add_cv_cat_num: bool = False
    """Summarise numerics by category: `<NUM>_<AGG>_PER_<CAT>`."""
    cv_cat_num_aggregations: list[Aggregation] = Field(default=["MEDIAN", "STD"], min_length=1)
    """The summaries to compute."""
    cv_cat_num_alpha: NonNegativeFloat = 10
    """The pseudo-count that shrinks a group's summary toward the overall one."""
    cv_cat_num_min_group_count: PositiveInt = 20
    """A smaller group gets the overall summary."""
    cv_cat_num_max_candidates: NonNegativeInt = 60
    """The most columns that `cv_cat_num` adds."""
    add_group_rank: bool = False
    """Give a numeric's percentile within a category: `<NUM>_RANK_PER_<CAT>`."""
    group_rank_grid_size: int = Field(default=101, ge=2)
    """Quantiles kept per group."""
    group_rank_min_group_count: PositiveInt = 20
    """A smaller group is ranked against all rows."""
    group_rank_max_candidates: NonNegativeInt = 30
    """The most columns that `group_rank` adds."""
    add_entity_cardinality: bool = False
    """Count distinct values per `data.key1` and `data.key2`: `<VALUE>_NUNIQUE_PER_<KEY>`."""
    entity_cardinality_max_candidates: NonNegativeInt = 30
    """The most columns that `entity_cardinality` adds."""
    entity_cardinality_min_group_count: PositiveInt = 1
    """An entity with fewer rows gets a missing value."""
    count_own_row: bool = False
    """In a random split, a training row counts itself in `CN` and in `entity_cardinality`."""

    add_target_nearby: bool = True
    """Give a latitude and longitude the nearest places' mean target, their sum and difference."""
    add_nearby_means: bool = True
    """Give a latitude and longitude the means of the other numerics over the nearest places."""

    add_close_differences: bool = True
    """Give two numbers or dates that move together, such as a start and an end, `<A>_MI_<B>`."""

    add_tree_guided_interactions: bool = True
    """Mine pairs of columns from a small LightGBM model and combine them."""
    tgi_operators: list[Operator] = ["PL", "MI", "DI", "MU"]
    """The arithmetic tried on a numeric pair: sum, difference, ratio, product."""
    tgi_standalone_bins: bool = False
    """Also try each mined number's quantile bins, `<NUM>_BIN`, as a category of their own."""
    tgi_cluster_operands: bool = False
    """Mine the clustering's `<NUM>_CL` codes like any other category."""
    tgi_mining_depth: int = Field(default=5, ge=2)
    """The depth of the mining trees."""
    tgi_top_k_pairs: NonNegativeInt = 40
    """How many of the best pairs become candidates."""
    tgi_min_pair_score: Share = 0.001
    """The least share of all pair scores that a candidate needs."""
    tgi_max_total_candidates: NonNegativeInt = 120
    """The most candidate columns."""
    tgi_scale_ratio_mi_threshold: PositiveFloat = 100
    """No sum, difference or ratio of columns whose spreads differ by more than this factor."""
    tgi_di_zero_fraction_threshold: Share = 0.05
    """No ratio whose denominator is near zero in more than this share of rows."""
    tgi_bin_fallback_q: int = Field(default=10, ge=2)
    """Quantile bins of a numeric that is crossed with a category when clustering is off."""
    tgi_concat_max_levels: PositiveInt = 1_000_000
    """The most levels of a joint category."""
    tgi_concat_min_rows_per_level: PositiveFloat = 1
    """The fewest rows per level of a joint category, on average."""
    tgi_importance_prune: bool = True
    """Keep only the candidates that a booster uses beside the columns they came from."""
    tgi_max_variants_per_pair: PositiveInt = 1
    """The most operators kept per numeric pair."""
    tgi_max_final_survivors: NonNegativeInt = 25
    """The most columns kept from mined pairs."""
    tgi_max_joint_columns: int = Field(default=4, ge=2)
    """The most columns in a joint category. Over two are joined only where pairs gain much."""
    tgi_max_longer_joints: PositiveInt = 15
    """The most joint categories kept of each length over two."""
    tgi_min_gain: float | None = 0.002
    """The least fall in held-out loss, beyond a margin for chance, to keep. `null`: no trial."""
    add_tgi_feedback_round: bool = False
    """Mine again over the operands whose engineered columns ranked best."""
    tgi_feedback_top_operand_fraction: Share = 0.5
    """The share of operands that the second round reads."""
    tgi_round2_max_candidates: NonNegativeInt = 40
    """The most candidate columns in the second round."""

    impute: Literal["median", "mean"] | None = None
    """Fill missing numbers, and flag where they were."""
    cat_impute: Literal["most_frequent", "constant"] | None = None
    """Fill missing categories."""
    add_power_transform: bool = False
    """Add a Yeo-Johnson transform of each skewed numeric: `<NUM>_POW`."""
    power_min_skew: NonNegativeFloat = 1
    """The least |skew| that calls for it."""
    add_cyclical: bool = False
    """Add the sine and cosine of calendar parts."""
    cyclical_periods: dict[str, PositiveFloat] = {}
    """Further numeric columns that wrap around, with their periods: `{wind_degrees: 360}`."""


class TemporalConfig(Section):
    """Look-backs over an entity's earlier rows."""

    enabled: bool | None = None
    """`true` builds those named here, and `false` none. Default: where an entity recurs over
    `split.time_column` they are tried, and kept if they pay."""
    event_time_column: str | None = None
    """Orders an entity's rows. Default: `split.time_column`."""
    entity_columns: list[str] = []
    """The columns that name an entity, each with a history of its own. Default: one history."""
    lag_features: list[str] = []
    """The numeric columns to look back on."""
    distinct_features: list[str] = []
    """The columns whose distinct values are counted in each time window."""
    lags: list[PositiveInt] = [1, 2]
    """How many of an entity's timestamps back each lag reaches."""
    rolling_windows: list[PositiveInt] = [7]
    """How many of an entity's timestamps each rolling statistic covers."""
    time_windows: list[Duration] = [timedelta(days=1), timedelta(days=7)]
    """The trailing spans in which rows and distinct values are counted."""
    ewma_alpha: float = Field(default=0.3, gt=0, le=1)
    """The weight of the latest value in the exponential moving average."""
    add_target_lags: bool = False
    """Whether to look back on labels older than `split.label_delay` too."""

    def columns(self) -> list[str]:
        """Return the columns that this section reads by name."""
        looked_at = [*self.lag_features, *self.distinct_features]
        named = [self.event_time_column, *self.entity_columns, *looked_at]
        return [name for name in named if name] if self.enabled else []


class CustomStep(Section):
    step: str
    """`package.module:Class`, or an entry point of the group `ml4_assets.steps`."""
    params: dict[str, JsonValue] = {}
    """The values of its fields."""


class CustomConfig(Section):
    """Your own steps, which are planned and checked like the others."""

    steps: list[CustomStep] = []
    """Each is `{step: package.module:Class, params: {...}}`. One may read an earlier one."""
