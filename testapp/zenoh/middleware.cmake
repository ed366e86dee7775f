set(vendor Zenoh)
set(how_to_add "install micromamba, and run `scripts/setup`, which gets libzenohc from conda-forge")
