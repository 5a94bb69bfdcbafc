# Andrew Ng's three logistic regression exercises. Run with `make course`.
# docs/course.md goes through them, and docs/config.md explains every key.
# The data came without a licence to pass it on, so it is downloaded and never committed.
# The run fails unless each line under `expect` holds. Those values are optima found in 50-digit
# arithmetic, and they agree with the course's figures.

# Each exercise has its own λ, which `choose` names. The others are there to compare with.
lambdas: [0, 1, 10, 100]

datasets:
  # Coursera exercise 2, part 1: a straight boundary.
  admissions:
    path: data/raw/ex2data1.txt
    url: https://raw.githubusercontent.com/dibgerge/ml-coursera-python-assignments/d901c1ca71766bda9d5994af4a27a44f82ae3ae5/Exercise2/Data/ex2data1.txt
    sha256: ed7298995232c17a7f1bc50c9807cb7216337563e4a7c00bfcaa8f5d6bd32f02
    columns: [exam_1, exam_2, admitted]
    class_names: { positive: Admitted, negative: Not admitted }
    choose: 0
    queries:
      applicant: { exam_1: 45, exam_2: 85 }
    expect:
      - { status: converged }
      - { lambda: 0, query: applicant, min: 0.77628, max: 0.77630 }
      - { lambda: 0, metric: cost, min: 0.2034977006, max: 0.2034977026 }
      - { lambda: 0, metric: train_accuracy, min: 0.889, max: 0.891 } # 89 of 100
      - { lambda: 1, metric: cost, min: 0.2039115097, max: 0.2039115117 }
      - { lambda: 1, metric: train_accuracy, min: 0.889, max: 0.891 } # 89 of 100
      - { lambda: 10, metric: cost, min: 0.2074854988, max: 0.2074855008 }
      - { lambda: 10, metric: train_accuracy, min: 0.889, max: 0.891 } # 89 of 100
      - { lambda: 100, metric: cost, min: 0.2343966529, max: 0.2343966549 }
      - { lambda: 100, metric: train_accuracy, min: 0.889, max: 0.891 } # 89 of 100
      - { lambda: 0, term: intercept, min: -25.162334, max: -25.160334 }
      - { lambda: 0, term: exam_1, min: 0.206222, max: 0.206242 }
      - { lambda: 0, term: exam_2, min: 0.201462, max: 0.201482 }

  # Coursera exercise 2, part 2: λ = 0 overfits, 1 fits and 100 underfits.
  microchips:
    path: data/raw/ex2data2.txt
    url: https://raw.githubusercontent.com/dibgerge/ml-coursera-python-assignments/d901c1ca71766bda9d5994af4a27a44f82ae3ae5/Exercise2/Data/ex2data2.txt
    sha256: 5d1fb3eca1b6328375375f5da8980f3458f1c727da4c1ca6e9163fc23b6ddcbc
    columns: [test_1, test_2, accepted]
    class_names: { positive: Accepted, negative: Rejected }
    degree: 6
    choose: 1
    expect:
      - { status: converged }
      - { lambda: 0, metric: cost, min: 0.2192904004, max: 0.2192904024 }
      - { lambda: 0, metric: train_accuracy, min: 0.889, max: 0.891 } # 105 of 118
      - { lambda: 1, metric: cost, min: 0.5290027287, max: 0.5290027307 }
      - { lambda: 1, metric: train_accuracy, min: 0.830, max: 0.832 } # 98 of 118
      - { lambda: 10, metric: cost, min: 0.6482157004, max: 0.6482157024 }
      - { lambda: 10, metric: train_accuracy, min: 0.745, max: 0.747 } # 88 of 118
      - { lambda: 100, metric: cost, min: 0.6864838329, max: 0.6864838349 }
      - { lambda: 100, metric: train_accuracy, min: 0.609, max: 0.611 } # 72 of 118
      - { lambda: 1, term: intercept, min: 1.272640, max: 1.272840 }
      - { lambda: 1, term: test_1, min: 0.625172, max: 0.625372 }
      - { lambda: 1, term: test_2, min: 1.180989, max: 1.181189 }

  # OpenClassroom exercise 4: Newton's method against gradient descent.
  newton_exercise:
    path: data/raw/ex4x.dat
    url: https://raw.githubusercontent.com/danluu/UFLDL-tutorial/28fda75b6c09601686b9fb19ed45297b9af34bd9/ex4x.dat
    sha256: 2a968045853f0884cf6b1cd50f4dfef6e5b29cbf3b93ae443361aba3fb965ce2
    label_file:
      path: data/raw/ex4y.dat
      url: https://raw.githubusercontent.com/danluu/UFLDL-tutorial/28fda75b6c09601686b9fb19ed45297b9af34bd9/ex4y.dat
      sha256: 54ba0d20d6a0c3a1a757a70d4dc34e5fd4d1ca3f552509462a827395414556c5
    columns: [exam_1, exam_2]
    class_names: { positive: Admitted, negative: Not admitted }
    gradient_descent: true
    choose: 0
    queries:
      applicant: { exam_1: 20, exam_2: 80 }
    expect:
      - { status: converged }
      # The exercise asks for the chance of not being admitted: 1 - 0.331978 = 0.668022.
      - { lambda: 0, query: applicant, min: 0.33197, max: 0.33199 }
      - { lambda: 0, metric: cost, min: 0.4054474239, max: 0.4054474259 }
      - { lambda: 0, metric: train_accuracy, min: 0.811, max: 0.814 } # 65 of 80
      - { lambda: 1, metric: cost, min: 0.4057421157, max: 0.4057421177 }
      - { lambda: 1, metric: train_accuracy, min: 0.811, max: 0.814 } # 65 of 80
      - { lambda: 10, metric: cost, min: 0.4083367340, max: 0.4083367360 }
      - { lambda: 10, metric: train_accuracy, min: 0.811, max: 0.814 } # 65 of 80
      - { lambda: 100, metric: cost, min: 0.4300264465, max: 0.4300264485 }
      - { lambda: 100, metric: train_accuracy, min: 0.811, max: 0.814 } # 65 of 80
      - { lambda: 0, term: intercept, min: -16.379743, max: -16.377743 }
      - { lambda: 0, term: exam_1, min: 0.148331, max: 0.148351 }
      - { lambda: 0, term: exam_2, min: 0.158898, max: 0.158918 }
