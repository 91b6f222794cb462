version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable: [depguard, errorlint, gochecknoinits, misspell, nolintlint, revive, unconvert]
  settings:
    depguard:
      rules:
        infra:
          files: ["**/infra/**"]
          deny:
            - {pkg: github.com/pulumi, desc: infra is plain Go}
            - {pkg: github.com/azkube/azkube/components, desc: imports run towards infra}
            - {pkg: github.com/azkube/azkube/stacks, desc: imports run towards infra}
            - {pkg: github.com/azkube/azkube/automation, desc: imports run towards infra}
        components:
          files: ["**/components/**"]
          deny:
            - {pkg: github.com/azkube/azkube/infra/distro, desc: components know no distribution}
            - {pkg: github.com/azkube/azkube/stacks, desc: imports run towards infra}
            - {pkg: github.com/azkube/azkube/automation, desc: imports run towards infra}
        stacks:
          files: ["**/stacks/**"]
          deny:
            - {pkg: github.com/azkube/azkube/automation, desc: imports run towards infra}
        simulator:
          files: ["**/automation/simulator/**"]
          deny:
            - {pkg: github.com/azkube/azkube/infra, desc: the simulator must not share the product's mistakes}
            - {pkg: github.com/azkube/azkube/components, desc: the simulator must not share the product's mistakes}
            - {pkg: github.com/azkube/azkube/stacks, desc: the simulator must not share the product's mistakes}
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
