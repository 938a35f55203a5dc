version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        gateway:
          files: ["**/gateway/**", "!**/test/**"]
          deny:
            - {pkg: k8s.io, desc: the gateway runs without Kubernetes}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the gateway runs without Kubernetes}
            - {pkg: github.com/crossplane, desc: the gateway runs without Crossplane}
            - {pkg: github.com/agentfold/agentfold/apis, desc: the gateway runs without Kubernetes}
        product:
          files: ["!$test", "!**/test/**", "!**/package/**", "!**/*test/**"]
          deny:
            - {pkg: github.com/agentfold/agentfold/test, desc: the product does not import its test rig}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # crossplane-runtime takes only the deprecated kind of recorder.
      - {linters: [staticcheck], text: GetEventRecorderFor is deprecated}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/agentfold/agentfold]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
