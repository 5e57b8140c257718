apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    istio-injection: enabled
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: payments
  labels:
    istio-injection: enabled
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: web
  template:
    metadata:
      labels:
        app.kubernetes.io/name: web
    spec:
      serviceAccountName: web
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: web
        image: registry.example.com/shop/web:2.4.1
        ports:
        - name: http
          containerPort: 8080
        - name: metrics
          containerPort: 9090
        envFrom:
        - secretRef:
            name: web
        readinessProbe:
          httpGet:
            path: /ready
            port: http
        resources:
          requests:
            cpu: '100m'
            memory: '128Mi'
          limits:
            memory: '256Mi'
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
spec:
  selector:
    app.kubernetes.io/name: web
  ports:
  - name: http
    port: 8080
  - name: metrics
    port: 9090
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: web
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  labels:
    app.kubernetes.io/name: web
  name: web
  namespace: shop
spec:
  data:
  - remoteRef:
      key: payments/publishable-key
    secretKey: STRIPE_KEY
  refreshInterval: '1h'
  secretStoreRef:
    kind: ClusterSecretStore
    name: vault
  target:
    name: web
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
spec:
  tls:
  - hosts:
    - shop.example.com
    secretName: web-tls
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              name: http
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    app.kubernetes.io/name: web
  name: web
  namespace: shop
spec:
  endpoints:
  - interval: '30s'
    port: metrics
  selector:
    matchLabels:
      app.kubernetes.io/name: web
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: web
  namespace: shop
  labels:
    app.kubernetes.io/name: web
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: web
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
    ports:
    - port: 9090
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: ingress
    ports:
    - port: 8080
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
    ports:
    - port: 53
      protocol: UDP
    - port: 53
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    ports:
    - port: 15012
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app.kubernetes.io/name: orders
    ports:
    - port: 8080
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  labels:
    app.kubernetes.io/name: web
  name: web
  namespace: shop
spec:
  action: ALLOW
  rules:
  - from:
    - source:
        namespaces:
        - monitoring
    to:
    - operation:
        ports:
        - '9090'
  - from:
    - source:
        namespaces:
        - ingress
    to:
    - operation:
        ports:
        - '8080'
  selector:
    matchLabels:
      app.kubernetes.io/name: web
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orders
  namespace: shop
  labels:
    app.kubernetes.io/name: orders
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: shop
  labels:
    app.kubernetes.io/name: orders
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: orders
  template:
    metadata:
      labels:
        app.kubernetes.io/name: orders
    spec:
      serviceAccountName: orders
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: orders
        image: registry.example.com/shop/orders:1.9.0
        ports:
        - name: http
          containerPort: 8080
        - name: metrics
          containerPort: 9090
        envFrom:
        - secretRef:
            name: orders
        readinessProbe:
          httpGet:
            path: /ready
            port: http
        resources:
          requests:
            cpu: '100m'
            memory: '128Mi'
          limits:
            memory: '256Mi'
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
---
apiVersion: v1
kind: Service
metadata:
  name: orders
  namespace: shop
  labels:
    app.kubernetes.io/name: orders
spec:
  selector:
    app.kubernetes.io/name: orders
  ports:
  - name: http
    port: 8080
  - name: metrics
    port: 9090
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
  namespace: shop
  labels:
    app.kubernetes.io/name: orders
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: orders
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  labels:
    app.kubernetes.io/name: orders
  name: orders
  namespace: shop
spec:
  data:
  - remoteRef:
      key: shop/orders-database
    secretKey: DATABASE_URL
  refreshInterval: '1h'
  secretStoreRef:
    kind: ClusterSecretStore
    name: vault
  target:
    name: orders
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    app.kubernetes.io/name: orders
  name: orders
  namespace: shop
spec:
  endpoints:
  - interval: '30s'
    port: metrics
  selector:
    matchLabels:
      app.kubernetes.io/name: orders
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: orders
  namespace: shop
  labels:
    app.kubernetes.io/name: orders
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: orders
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
    ports:
    - port: 9090
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app.kubernetes.io/name: web
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: payments
      podSelector:
        matchLabels:
          app.kubernetes.io/name: billing
    ports:
    - port: 8080
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
    ports:
    - port: 53
      protocol: UDP
    - port: 53
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    ports:
    - port: 15012
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: payments
      podSelector:
        matchLabels:
          app.kubernetes.io/name: billing
    ports:
    - port: 8080
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  labels:
    app.kubernetes.io/name: orders
  name: orders
  namespace: shop
spec:
  action: ALLOW
  rules:
  - from:
    - source:
        namespaces:
        - monitoring
    to:
    - operation:
        ports:
        - '9090'
  - from:
    - source:
        principals:
        - cluster.local/ns/shop/sa/web
        - cluster.local/ns/payments/sa/billing
    to:
    - operation:
        ports:
        - '8080'
  selector:
    matchLabels:
      app.kubernetes.io/name: orders
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: billing
  namespace: payments
  labels:
    app.kubernetes.io/name: billing
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  namespace: payments
  labels:
    app.kubernetes.io/name: billing
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
  template:
    metadata:
      labels:
        app.kubernetes.io/name: billing
    spec:
      serviceAccountName: billing
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: billing
        image: registry.example.com/payments/billing:5.0.2
        ports:
        - name: http
          containerPort: 8080
        - name: metrics
          containerPort: 9090
        readinessProbe:
          httpGet:
            path: /ready
            port: http
        resources:
          requests:
            cpu: '100m'
            memory: '128Mi'
          limits:
            memory: '256Mi'
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
---
apiVersion: v1
kind: Service
metadata:
  name: billing
  namespace: payments
  labels:
    app.kubernetes.io/name: billing
spec:
  selector:
    app.kubernetes.io/name: billing
  ports:
  - name: http
    port: 8080
  - name: metrics
    port: 9090
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: billing
  namespace: payments
  labels:
    app.kubernetes.io/name: billing
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    app.kubernetes.io/name: billing
  name: billing
  namespace: payments
spec:
  endpoints:
  - interval: '30s'
    port: metrics
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: billing
  namespace: payments
  labels:
    app.kubernetes.io/name: billing
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: billing
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
    ports:
    - port: 9090
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app.kubernetes.io/name: orders
    ports:
    - port: 8080
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
    ports:
    - port: 53
      protocol: UDP
    - port: 53
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
    ports:
    - port: 15012
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: shop
      podSelector:
        matchLabels:
          app.kubernetes.io/name: orders
    ports:
    - port: 8080
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  labels:
    app.kubernetes.io/name: billing
  name: billing
  namespace: payments
spec:
  action: ALLOW
  rules:
  - from:
    - source:
        namespaces:
        - monitoring
    to:
    - operation:
        ports:
        - '9090'
  - from:
    - source:
        principals:
        - cluster.local/ns/shop/sa/orders
    to:
    - operation:
        ports:
        - '8080'
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
