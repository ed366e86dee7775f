set(vendor Zenoh)
set(own_library libzenohc.so)
set(how_to_add "install micromamba, and run `scripts/setup`, which gets libzenohc from conda-forge")
