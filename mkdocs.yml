site_name: ecotope
strict: true
use_directory_urls: false  # so that the built pages also open from a folder
exclude_docs: __pycache__/

theme:
  name: readthedocs
  highlightjs: false  # it would come from a CDN; Pygments colours the code as the site is built
  navigation_depth: 2
extra_css: [manual.css]
markdown_extensions:
  - codehilite: {guess_lang: false, noclasses: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Glossary: glossary.md
  - Guide:
      - guide/tutorial.md
      - guide/core-ideas.md
      - guide/library.md
      - guide/networks.md
      - guide/data.md
      - guide/training.md
      - guide/layered.md
      - guide/searches.md
      - guide/diversity.md
      - guide/sex.md
      - guide/species.md
      - guide/travel.md
      - guide/snapshots.md
      - guide/how-to.md
      - examples/README.md
      - gallery/index.md
      - guide/coming-from.md
      - guide/compiled-python.md
      - guide/live.md
      - guide/watching.md
      - guide/runs.md
      - guide/reports.md
      - guide/neat.md
      - guide/hyperneat.md
      - guide/reinforcement-learning.md
  - Reference:
      - reference/command-line.md
      - "ecs: data and systems": reference/ecs.md
      - "ecs: verbs": reference/verbs.md
      - "ecs: Scenario": reference/scenario.md
      - "ecs: World": reference/world.md
      - "components, systems": reference/systems.md
      - "brains": reference/brains.md
      - "evolution": reference/evolution.md
      - "lab": reference/lab.md
      - reference/performance.md
  - Experiments:
      - experiments/grid-world.md
      - experiments/better-creatures.md
      - experiments/does-learning-help.md
      - experiments/predator-prey.md
      - experiments/predator-prey-extras.md
      - experiments/arms-race.md
      - experiments/maze.md
      - experiments/ecosystem.md
      - experiments/finches.md
      - experiments/replay.md
      - experiments/foragers.md
      - experiments/double-pole.md
      - experiments/water-world.md
  - Internals:
      - internals/architecture.md
      - internals/compiler.md
      - internals/plain-python.md
      - internals/snapshots.md
