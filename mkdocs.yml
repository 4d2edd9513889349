site_name: fewlabel
theme:
  name: material
  font: false
nav:
  - index.md
  - tutorial.md
  - rare-class.md
  - page.md
  - loop.md
  - python.md
  - estimates.md
  - classes.md
  - new-files.md
  - files.md
  - columns.md
  - auto.md
  - scikit-learn.md
  - methods.md
  - paper.md
  - neural.md
  - scale.md
  - benchmarks.md
  - speed.md
  - api.md
markdown_extensions:
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warnings: false}
            heading_level: 3
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
