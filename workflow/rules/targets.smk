# The files that the config asks for in each dataset's folder. A new rule's outputs go here.

ALL_FIGURES = pipeline.together(
    pipeline.each(
        *rules.plot_data.output,
        *rules.plot_boundary.output,
        *rules.plot_convergence.output,
        *rules.plot_panel.output,
        *rules.plot_paths.output,
    ),
    pipeline.each(*rules.plot_diagnostics.output, *rules.plot_importance.output, when="held_out"),
    pipeline.each(*rules.plot_curves.output, when="curves"),
    pipeline.each(*rules.plot_effects.output, when="effects"),
)

DATASET_FILES = pipeline.together(
    pipeline.each(
        *rules.load.output,
        *rules.features.output,
        *rules.fit_newton.output,  # with {solver} open, so for every solver
        *rules.evaluate.output,
    ),
    pipeline.each(*rules.gradient_descent.output, when="gradient_descent"),
    pipeline.each(
        *rules.folds.output,
        *rules.validate.output,
        *rules.select.output,
        *rules.held_out.output,
        when="folds",
    ),
    pipeline.each(
        *rules.export_data.output,
        *rules.export_features.output,
        *rules.predict.output,
        when="exports",
    ),
    pipeline.each(*rules.export_test.output, when="export_test"),
    pipeline.each(*rules.export_folds.output, when="export_folds"),
    pipeline.each(*rules.compare.output, when="compared"),
    pipeline.each(*rules.importance.output, when="held_out"),
    pipeline.each(*rules.curves.output, when="curves"),
    pipeline.each(*rules.effects.output, when="effects"),
    pipeline.each(*rules.nested.output, when="nested"),
    ALL_FIGURES,
)

# These are asked for only once it is known that a λ could be chosen.
BEST_FILES = pipeline.together(
    pipeline.each(*rules.best.output, *rules.thresholds.output, when="folds"),
    pipeline.each(*rules.export_held_out.output, when="export_folds"),
)
