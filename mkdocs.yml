site_name: pyscreen
site_description: Model-free feature screening and variable selection
strict: true

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            heading_level: 3
            members: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Which function to call: index.md
  - Installing: install.md
  - Guides:
      - guides/first-steps.md
      - guides/expression-with-batches.md
      - guides/single-cells-with-donors.md
      - guides/gwas-with-relatives.md
      - guides/eqtls-and-networks.md
      - guides/prognostic-model.md
      - guides/messy-table.md
      - guides/moving-from-sis.md
  - Functions:
      - screening.md
      - related-rows.md
      - selection.md
      - prediction.md
      - pairs.md
      - api.md
  - Data and front ends:
      - data.md
      - files.md
      - cli.md
      - r.md
      - scikit-learn.md
  - Methods and evidence:
      - screening-methods.md
      - selection-methods.md
      - accuracy.md
      - performance.md
      - references.md
  - architecture.md
