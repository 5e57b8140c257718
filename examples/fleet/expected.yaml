# target: staging
apiVersion: v1
data:
  cluster: staging
  copies: "1"
kind: ConfigMap
metadata:
  name: cluster
  namespace: flux-system
---
apiVersion: krm.kcl.dev.fluxcd/v1alpha1
kind: KCLRun
metadata:
  name: shop
  namespace: flux-system
spec:
  argumentsReferences:
  - kind: ConfigMap
    name: cluster
  interval: 10m
  path: ./apps/shop
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: cache
  namespace: flux-system
spec:
  decryption:
    provider: sops
    secretRef:
      name: sops-age
  interval: 10m
  path: ./apps/cache
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  targetNamespace: shop
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: status
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/status
  postBuild:
    substituteFrom:
    - kind: ConfigMap
      name: cluster
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: registry.example.com/shop/web:2.4.1
        name: web
---
apiVersion: v1
kind: Secret
metadata:
  name: cache-login
  namespace: shop
sops:
  age:
  - enc: |
      -----BEGIN AGE ENCRYPTED FILE-----
      YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBxU25kSklWRnZIZit4Ylh0
      cURpaFFkbHJGNzVQN1RFTDFsM1FSWUZaeFhnCnNmK3IySGRLREZFOEpQbXA4WHJr
      OGZGUjhIeDZZY2RPUHl3N2Fpalp5eXMKLS0tIDFjRjdkdk9IdkM2Y0l2Qzd2LzNl
      MnVrNFRUZzBNeWYrMktYakF4MWM3VUkKk3Z8HOURw+YakRRKmzKDcUw0IA80BNPy
      mIusUs+bzqA7Odh+wXY+YgpXJRz2xwMdUXaiQjPDjixq9ANAavkHLQ==
      -----END AGE ENCRYPTED FILE-----
    recipient: age19ljhmg68e43yx9fgm2k9lwefquc0la5y4lzvlshdjzv47kxt8d6qr9vf4p
  encrypted_regex: ^(data|stringData)$
  lastmodified: "2026-12-31T21:04:35Z"
  mac: ENC[AES256_GCM,data:FDd1l1U8i/HzMCANfOYF4ugSg+1k04COioXQ89Bvkf9uPT+Hiy1SjpjOx38ojVulNkBGUsXIuvb73ecvMDVEszi2OfMAaIY5xA+ZagmiBp9IqlRBtqnoOVQv9jfvwY0KLCY7JbZ2efnlkY/DUy5SUtla+cGG8T7DHiiDlssNUXM=,iv:mziAVv3CtEeLd+Wt8mkByiPc9sfM2C76TFDkCmlHHP0=,tag:jHs3undnIbnK6+fJIwgyeg==,type:str]
  version: 3.13.1
stringData:
  password: ENC[AES256_GCM,data:fsoEXo3ZMfKpH641w8th,iv:V9qobgTfZgjt/mJHHF57kyGp7bapCFy1Uq66ALaXMe4=,tag:PeNC52HcxH3VmJJnaM8pxQ==,type:str]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: cache
  namespace: shop
spec:
  chart:
    spec:
      chart: ./charts/cache
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  interval: 10m
  values:
    loginSecret: cache-login
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: status
  namespace: shop
spec:
  selector:
    matchLabels:
      app: status
  template:
    metadata:
      labels:
        app: status
    spec:
      containers:
      - args:
        - --cluster
        - staging
        image: registry.example.com/status:1.8
        name: status
