# Loads the experiments of ML4_HOME, or else of this folder.
load_from:
  - python_module:
      module_name: ml4_assets.defs.location
      location_name: ml4
      working_directory: .
