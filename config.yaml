# Run with: snakemake --cores 4. docs/config.md explains every key.
# After an edit, only what depends on it runs again.

# λ is the strength of the penalty: 0 follows the data most closely, and larger values give simpler
# models. Cross-validation chooses one. A grid can be written {from: 1e-3, to: 1e3, count: 13}.
lambdas: [0, 1, 10, 100]
solvers: [newton, bfgs] # two ways to find the same fit, as a check
folds: 5 # each of 5 parts is scored by a model of the rest; 0 turns this off

# data/README.md gives the sources and licences.
datasets:
  # Two species by their bills: a straight boundary.
  penguin_bills:
    path: data/raw/penguin_bills.csv
    label: species
    positive: Chinstrap
    gradient_descent: true # drawn beside the solvers in convergence.png
    queries: # cases whose probability the report gives
      long_bill: { bill_length_mm: 45, bill_depth_mm: 18 }
    expect: # the run fails unless this holds
      - { metric: train_auc, min: 0.98 }

  # The full table, with categories and gaps.
  penguins:
    path: data/raw/penguins.csv
    label: sex
    positive: male
    reference: { species: Adelie }
    standardize: true # so that λ treats all numeric columns alike
    missing: impute # keep rows with an empty number

  # The same rows, with curves learned from the data. The run ends by comparing the two.
  penguins_learned:
    like: penguins
    map: learned

  # Thirty measurements separate the classes, so λ = 0 has no optimum.
  breast_cancer:
    path: data/raw/breast_cancer.csv
    label: diagnosis
    positive: malignant
    standardize: true
    test_fraction: 0.2 # rows to keep for a final score

  # Generated points that need a curved boundary.
  synthetic_ring:
    path: data/raw/synthetic_ring.csv
    class_names: { positive: On the ring, negative: In the core }
    degree: 6
