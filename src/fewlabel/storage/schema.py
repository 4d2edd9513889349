"""Every type that a saved model may hold: its stored name, its class, and its stored fields.

Stored names never change. The code behind them can, with no new format:

- To move or rename a class, change its path.
- To rename an attribute, write its field as `stored=attribute`.
- To add an attribute that has a default, add its name. Older files get the default.

To drop a field or change its meaning, raise `FORMAT_VERSION` and add a step to `migrations.py`.
"""

from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Stored:
    path: str
    fields: str = ""
    package: str = "fewlabel"

    @cached_property
    def attributes(self) -> dict[str, str]:
        """The class's attribute for each stored field."""
        return {each.partition("=")[0]: each.rpartition("=")[2] for each in self.fields.split()}

    def load(self) -> Any:
        return resolve_name(f"{self.package}.{self.path}")


_READER = "features encoder_ feature_names_in_ n_features_in_"
_RESULTS = "unlabeled unlabeled_ classes_ label_distributions_ transduction_"
_CLASSIFIER = f"text_model image_model {_READER} {_RESULTS}"
_SCALED = "scale limits_ scaling_ projection_"
_EM = "unlabeled_weight class_shares n_init tol max_iter mixture_ log_likelihoods_ n_iter_"
_NETWORK = "hidden noise steps batch_size learning_rate device random_state loss_curve_ weights_"
_OUTPUT = "output=_sklearn_output_config"

TYPES = {
    # Estimators
    "AutoClassifier": Stored(
        "auto.classifier:AutoClassifier",
        f"{_CLASSIFIER} class_shares extra_members warm_start random_state graph_only_ "
        "classes class_names labeler_ named_ summary_",
    ),
    "Autoencoder": Stored(
        "neural.autoencoder:Autoencoder",
        f"text_model image_model {_READER} {_SCALED} {_NETWORK} {_OUTPUT}",
    ),
    "ClusterThenLabelClassifier": Stored(
        "methods.cluster:ClusterThenLabelClassifier",
        f"{_CLASSIFIER} {_SCALED} clusterer classifier random_state clusters_ classifier_ centers_ "
        "unnamed_ unreached_",
    ),
    "EntropyRegularizedClassifier": Stored(
        "methods.entropy:EntropyRegularizedClassifier",
        f"{_CLASSIFIER} {_SCALED} entropy_weight C class_shares max_unlabeled max_iter "
        "random_state linear_ n_iter_",
    ),
    "GaussianEMClassifier": Stored(
        "methods.gaussian_em:GaussianEMClassifier",
        f"{_CLASSIFIER} {_SCALED} {_EM} covariance_type shrinkage random_state",
    ),
    "GraphClassifier": Stored(
        "methods.propagation:GraphClassifier",
        f"{_CLASSIFIER} {_SCALED} method n_neighbors gamma alpha class_shares tol max_iter graph_ "
        "n_iter_ node_distributions_ unreached_",
    ),
    "ManifoldClassifier": Stored(
        "methods.manifold:ManifoldClassifier",
        f"{_CLASSIFIER} {_SCALED} smoothing ridge gamma n_neighbors n_landmarks class_shares "
        "random_state features_ linear_ sharpness_ lost_nodes_ graph_ unreached_ offsets_",
    ),
    "MultinomialEMClassifier": Stored(
        "methods.multinomial_em:MultinomialEMClassifier",
        f"{_READER} {_RESULTS} {_EM} alpha random_state",
    ),
    "NeuralClassifier": Stored(
        "neural.classifier:NeuralClassifier",
        f"{_CLASSIFIER} {_SCALED} {_NETWORK} module pseudo_labels entropy smoothness smooth "
        "n_neighbors autoencoder class_shares row_shape_ autoencoder_ offsets_",
    ),
    "SelfLearningClassifier": Stored(
        "methods.self_learning:SelfLearningClassifier",
        f"{_CLASSIFIER} estimator threshold weighting max_rounds class_shares random_state "
        "labeled_round_ rounds_ estimator_",
    ),
    "StumpBoostClassifier": Stored(
        "methods.stumps:StumpBoostClassifier", f"{_CLASSIFIER} n_estimators stumps_"
    ),
    "TableEncoder": Stored(
        "features.encoder:TableEncoder", f"text_model image_model features columns_ {_OUTPUT}"
    ),
    "TransductiveSVM": Stored(
        "methods.tsvm:TransductiveSVM",
        f"{_CLASSIFIER} {_SCALED} kernel C unlabeled_weight gamma n_landmarks class_shares "
        "max_unlabeled max_iter random_state features_ C_ linear_ n_iter_ objective_",
    ),
    # The default's parts
    "Weighted": Stored("representation.directions:Weighted", "factors"),
    "UnitRows": Stored("representation.directions:UnitRows"),
    "Familiarity": Stored("auto.familiarity:Familiarity", "index radius view"),
    "Kept": Stored("representation.core:Kept", "digest values"),
    "Labeler": Stored(
        "auto.labeler:Labeler",
        "preparation steps committee=vote labels_only=supervised familiarity hints",
    ),
    "Match": Stored("auto.hints.matching:Match", "part weights intercepts blank"),
    "Named": Stored("auto.hints.named:Named", "matches offsets voted share index around"),
    "Mixtures": Stored("representation.mixtures:Mixtures", "coefficients n_axes tied softness"),
    "Preparation": Stored(
        "representation.preparation:Preparation", "kept medians weights scaling topics"
    ),
    "Nearness": Stored("auto.members.ridge:Nearness", "metric smooth landmarks linear"),
    "Blend": Stored("representation.scales:Blend", "scale column_factor vector_factor"),
    "Clipped": Stored("representation.scales:Clipped", "scaling limit"),
    "Logs": Stored("representation.scales:Logs", "inner outer"),
    "Ranks": Stored("representation.scales:Ranks", "quantiles"),
    "Summary": Stored(
        "auto.summary:Summary",
        "estimated_error estimated_error_interval labels_only_error unlabeled_helped weights "
        "suspect_labels unfamiliar_rows class_shares shares_in_doubt one_sided unseen_share "
        "unlisted_classes unlabeled_classes",
    ),
    "SuspectLabel": Stored("auto.summary:SuspectLabel", "row given likelier confidence"),
    "Probabilities": Stored("auto.members.extra:Probabilities", "classifier n_classes"),
    "Centered": Stored("representation.representation:Centered", "step center spread"),
    "Neighbors": Stored("representation.views:Neighbors", "graph"),
    "Vote": Stored(
        "auto.vote:Vote",
        "scorers gains biases weights sharpness offsets temperature pooling floor lifts",
    ),
    # Columns and scales
    "Category": Stored("features.columns:Category", "seen values"),
    "Code": Stored("features.columns:Code", "seen parts common"),
    "Date": Stored("features.columns:Date", "seen format median serials late_days middle_year"),
    "Embedding": Stored("features.columns:Embedding", "seen name mean spread"),
    "LeftOut": Stored("features.columns:LeftOut", "seen reason"),
    "Number": Stored(
        "features.columns:Number",
        "seen name decimal_mark median unreadable marks_gaps units thousands decimals "
        "sizes extremes",
    ),
    "Picture": Stored("features.pictures:Picture", "seen model mean"),
    "Text": Stored("features.columns:Text", "seen vocabulary model"),
    "Time": Stored("features.columns:Time", "seen median"),
    "Seen": Stored("features.strictness:Seen", "share notes strays novel"),
    "KernelFeatures": Stored("representation.kernel:KernelFeatures", "landmarks gamma whitening"),
    "Projection": Stored("numerics.projection:Projection", "components offset"),
    "Scaling": Stored("representation.scaling:Scaling", "center spread to_unit_length"),
    "SentenceEncoder": Stored(
        "features.encoders.sentences:SentenceEncoder",
        "name revision recipe windows quantized folds_capitals",
    ),
    "Recipe": Stored(
        "features.encoders.networks.recipes:Recipe",
        "is_onnx length prompt pools_prompt lowercase pooling steps",
    ),
    "RecipeStep": Stored("features.encoders.networks.recipes:Step", "weights tanh"),
    "ImageEncoder": Stored(
        "features.encoders.images:ImageEncoder",
        "name revision width side patch keeps_shape quantized",
    ),
    "Vocabulary": Stored("features.encoders.words:Vocabulary", "terms rarity pieces"),
    # Graphs
    "NeighborIndex": Stored(
        "graph.neighbors:NeighborIndex", "projection origin step centers starts points rows"
    ),
    "RowGraph": Stored("graph.rows:RowGraph", "weights nodes rows index n_neighbors gamma"),
    # The methods' parts
    "Stumps": Stored("numerics.trees.boosting:Stumps", "columns thresholds weights"),
    "Cuts": Stored("numerics.trees.stump_vote:Cuts", "starts edges"),
    "StumpVote": Stored("numerics.trees.stump_vote:StumpVote", "cuts linear"),
    "Mixture": Stored("numerics.em:Mixture", "densities log_priors objectives converged"),
    "Forest": Stored(
        "numerics.trees.forest:Forest", "roots columns cuts lefts rights mixed n_columns gaps_left"
    ),
    "Gaussians": Stored(
        "numerics.gaussians:Gaussians", "kind means precisions log_determinants linear"
    ),
    "Linear": Stored("numerics.linear:Linear", "coefficients intercepts iterations converged"),
    "Softmax": Stored("numerics.linear:Softmax", "linear"),
    "Multinomials": Stored("methods.multinomial_em:Multinomials", "log_frequencies"),
    "PlainClassifier": Stored(
        "methods.common.plain:PlainClassifier", "classes_ probabilities columns"
    ),
    "Round": Stored(
        "methods.self_learning:Round",
        "threshold bound added predictions margins labeled_gibbs_risk",
    ),
}

# Of these only the settings are stored. A fitted classifier becomes a PlainClassifier.
FOREIGN = {
    "ExtraTreesClassifier": Stored("ensemble:ExtraTreesClassifier", package="sklearn"),
    "KMeans": Stored("cluster:KMeans", package="sklearn"),
    "LogisticRegression": Stored("linear_model:LogisticRegression", package="sklearn"),
    "RandomForestClassifier": Stored("ensemble:RandomForestClassifier", package="sklearn"),
}
_NAMES = {stored.path.partition(":")[2]: name for name, stored in (TYPES | FOREIGN).items()}


def stored_name(kind: type) -> str | None:
    """None for a class that is not listed, even if it derives from or is named like one that is."""
    name = _NAMES.get(kind.__name__)
    return name if name and (TYPES.get(name) or FOREIGN[name]).load() is kind else None
