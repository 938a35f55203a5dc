# Network rules, exposure, login and capacity together.
apiVersion: langop.io/v1alpha1
kind: LanguageCluster
metadata:
  name: research-agents
spec:
  domain: research.example.com
  networkPolicies:
    ingress:
      - from: [{group: data-pipeline}]
        ports: [{port: 8080}]
    egress:
      - to: [{dns: [api.github.com, "*.googleapis.com"]}]
        ports: [{port: 443}]
      - to: [{cidr: 10.20.0.0/16}]
        ports: [{port: 5432}]
  ingress:
    enabled: true
    className: nginx
    tls:
      secretName: research-wildcard
  auth:
    enabled: true
    oidc:
      emailDomain: example.com
      dex:
        connectors:
          - type: github
            id: github
            name: GitHub
            config:
              clientID: "123456789"
              orgs: example
            secretRefs:
              clientSecret: {name: github-oauth, key: secret}
          - type: ldap
            id: directory
            name: Company directory
            config:
              host: ldap.example.com:636
              bindDN: cn=dex,dc=example,dc=com
              userSearch.baseDN: ou=people,dc=example,dc=com
              userSearch.username: uid
              userSearch.idAttr: uid
              userSearch.emailAttr: mail
              userSearch.nameAttr: cn
            secretRefs:
              bindPW: {name: ldap, key: password}
  gateway:
    acceptTokens: true
  capacity:
    maxAgents: 10
    maxModels: 5
    maxTools: 20
    maxPersonas: 20
    maxCPU: "8"
    maxMemory: 16Gi
