# A made-up deployment of the shop in shop.otlp.jsonl.gz, in two zones. Import the two files together.
# The threads are those of the traced shop. Pricing has one replica, so it is a single point of failure.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  selector:
    matchLabels: { app: storefront }
  template:
    metadata:
      labels: { app: storefront }
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: topology.kubernetes.io/zone, operator: In, values: [zone-a, zone-b] }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: { app: storefront }
      containers:
        - name: storefront
          image: registry.example.com/shop/storefront:1.4.0
          command: [gunicorn, --bind, ":8000", --workers, "1", --threads, "16", "storefront:app"]
          env:
            - { name: OTEL_SERVICE_NAME, value: storefront }
          readinessProbe:
            httpGet: { path: /ready, port: 8000 }
            periodSeconds: 5
            failureThreshold: 2
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storefront
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: storefront }
  minReplicas: 2
  maxReplicas: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
spec:
  replicas: 2
  selector:
    matchLabels: { app: catalog }
  template:
    metadata:
      labels: { app: catalog }
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: topology.kubernetes.io/zone, operator: In, values: [zone-a, zone-b] }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: { app: catalog }
      containers:
        - name: catalog
          image: registry.example.com/shop/catalog:1.4.0
          command: [gunicorn, --bind, ":8000", --workers, "1", --threads, "3", "catalog:app"]
          env:
            - { name: OTEL_SERVICE_NAME, value: catalog }
          readinessProbe:
            httpGet: { path: /ready, port: 8000 }
            periodSeconds: 5
            failureThreshold: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pricing
spec:
  replicas: 1
  selector:
    matchLabels: { app: pricing }
  template:
    metadata:
      labels: { app: pricing }
    spec:
      nodeSelector:
        topology.kubernetes.io/zone: zone-a
      containers:
        - name: pricing
          image: registry.example.com/shop/pricing:1.4.0
          command: [gunicorn, --bind, ":8000", --workers, "1", --threads, "4", "pricing:app"]
          env:
            - { name: OTEL_SERVICE_NAME, value: pricing }
          readinessProbe:
            httpGet: { path: /ready, port: 8000 }
            periodSeconds: 5
            failureThreshold: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recommendations
spec:
  replicas: 1
  selector:
    matchLabels: { app: recommendations }
  template:
    metadata:
      labels: { app: recommendations }
    spec:
      nodeSelector:
        topology.kubernetes.io/zone: zone-b
      containers:
        - name: recommendations
          image: registry.example.com/shop/recommendations:1.4.0
          command: [gunicorn, --bind, ":8000", --workers, "1", --threads, "4", "recommendations:app"]
          env:
            - { name: OTEL_SERVICE_NAME, value: recommendations }
          readinessProbe:
            tcpSocket: { port: 8000 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: topology.kubernetes.io/zone, operator: In, values: [zone-a, zone-b] }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: { app: orders }
      containers:
        - name: orders
          image: registry.example.com/shop/orders:1.4.0
          command: [gunicorn, --bind, ":8000", --workers, "1", --threads, "4", "orders:app"]
          env:
            - { name: OTEL_SERVICE_NAME, value: orders }
          readinessProbe:
            httpGet: { path: /ready, port: 8000 }
            periodSeconds: 5
            failureThreshold: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
spec:
  replicas: 2
  selector:
    matchLabels: { app: payments }
  template:
    metadata:
      labels: { app: payments }
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: topology.kubernetes.io/zone, operator: In, values: [zone-a, zone-b] }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: { app: payments }
      containers:
        - name: payments
          image: registry.example.com/shop/payments:1.4.0
          command: [gunicorn, --bind, ":8000", --workers, "1", --threads, "3", "payments:app"]
          env:
            - { name: OTEL_SERVICE_NAME, value: payments }
          readinessProbe:
            httpGet: { path: /ready, port: 8000 }
            periodSeconds: 5
            failureThreshold: 2
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: catalog
spec:
  hosts: [catalog]
  http:
    - route:
        - destination: { host: catalog }
      timeout: 1s
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: pricing
spec:
  hosts: [pricing]
  http:
    - route:
        - destination: { host: pricing }
      timeout: 1s
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: recommendations
spec:
  hosts: [recommendations]
  http:
    - route:
        - destination: { host: recommendations }
      timeout: 0.5s
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: orders
spec:
  hosts: [orders]
  http:
    - route:
        - destination: { host: orders }
      timeout: 2.5s
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: payments
spec:
  hosts: [payments]
  http:
    - route:
        - destination: { host: payments }
      timeout: 1s
