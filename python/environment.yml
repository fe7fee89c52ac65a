# What the package's checks, its tests and the tutorial need.
channels: [conda-forge]
dependencies:
  - python=3.12
  - grpcio
  - protobuf
  - pyarrow
  - pandas
  - polars
  - scikit-learn=1.9
  - py-xgboost=3.4=cpu*
  - lightgbm
  - skl2onnx=1.20
  - onnxmltools
  - onnxruntime
  - hatchling
  - pip
  - pytest
  - mypy=1.20
  - types-protobuf
