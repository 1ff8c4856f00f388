# Rendered from chart/templates/controller.yaml by `npm run generate`. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fedsync-controller
  namespace: "kube-federation-system"
  labels:
    app.kubernetes.io/name: fedsync
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: fedsync
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: Service
metadata:
  name: fedsync-metrics
  namespace: "kube-federation-system"
  labels:
    app.kubernetes.io/name: fedsync
  annotations:
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
spec:
  selector:
    app.kubernetes.io/name: fedsync
    app.kubernetes.io/component: controller
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fedsync-controller
  namespace: "kube-federation-system"
  labels:
    app.kubernetes.io/name: fedsync
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: fedsync
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fedsync
        app.kubernetes.io/component: controller
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: fedsync
              app.kubernetes.io/component: controller
      serviceAccountName: fedsync-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: "localhost/fedsync:0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args:
            - controller
            - --kubefed-namespace=kube-federation-system
            - --v=2
          env:
            - name: "NODE_OPTIONS"
              value: "--max-old-space-size=768 --max-semi-space-size=32"
          ports:
            - {name: health, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
