# PyTorch's CPU build and its company. PyPI's torch brings gigabytes of CUDA with it.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pytest=9
  - pytorch-cpu=2.13
  - torchvision=0.28
  - lightning=2.6
  - timm=1
  - pandas
  - pip:
      - jax # conda-forge's build conflicts with its PyTorch
      # conda-forge's are older, and with any loader resume wrongly, or not at all on CPU ranks.
      - accelerate==1.16.*
      - transformers==5.27.*
