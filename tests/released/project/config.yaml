# Run with: snakemake --cores 4. Then open results/report.html.
# After an edit, only what depends on it runs again.

# λ is the strength of the penalty. Cross-validation chooses one; 0 gives p-values.
lambdas: [0, 0.01, 0.1, 1, 10, 100, 1000]
solvers: [newton, bfgs] # two methods that must agree
folds: 5 # 0 turns cross-validation off
threshold: 0.5 # or balanced, to catch more of a rare class

datasets:
  churn:
    path: data/raw/churn.csv
    label: churned
    id: invoice # in the outputs, not fitted: it differs on nearly every row, so it is likely an identifier
    exclude:
      - joined # holds dates or times
    standardize: true # so that λ treats all numeric columns alike
    missing: impute # an empty number gets the training rows' mean; or drop
    degree: 1 # 2 adds squares and products of the numeric columns
    # test_fraction: 0.2 # rows to keep for a final score
    # expect: # fail the run, and so CI, if the model gets worse
    #   - {lambda: best, metric: cv_auc, min: 0.7}
