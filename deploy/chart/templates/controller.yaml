{{- if .Values.controllermanager.enabled }}
{{- $controller := .Values.controllermanager.controller }}
{{- $selector := include "fedsync.selector" "controller" }}
{{- $env := deepCopy ($controller.env | default dict) }}
{{- with dig "limits" "memory" "" ($controller.resources | default dict) }}
{{- $_ := set $env "NODE_OPTIONS" (printf "%s %s" (include "fedsync.heapFlags" .) (get $env "NODE_OPTIONS") | trim) }}
{{- end }}
{{- $podAnnotations := deepCopy ($controller.podAnnotations | default dict) }}
{{- if $controller.forceRedeployment }}
{{- $_ := set $podAnnotations "fedsync.io/release-revision" (toString .Release.Revision) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "fedsync.metadata" (dict "root" . "name" "fedsync-controller" "annotations" $controller.annotations) }}
spec:
  replicas: {{ int $controller.replicaCount }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      {{- with $podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
      {{- include "fedsync.pod" (dict "root" . "component" "controller") | nindent 6 }}
          args:
            - controller
            - --kubefed-namespace={{ .Release.Namespace }}
            - --v={{ int $controller.logLevel }}
          {{- with $env }}
          env:
            {{- range $name, $value := . }}
            - name: {{ quote $name }}
              value: {{ quote $value }}
            {{- end }}
          {{- end }}
          ports:
            - { name: health, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: health }
            timeoutSeconds: 5
          resources:
            {{- toYaml $controller.resources | nindent 12 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "fedsync.metadata" (dict "root" . "name" "fedsync-controller") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
---
apiVersion: v1
kind: Service
{{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" "9090" }}
{{ include "fedsync.metadata" (dict "root" . "name" "fedsync-metrics" "labels" (.Values.controllermanager.service).labels "annotations" $scrape) }}
spec:
  selector:
    {{- $selector | nindent 4 }}
  ports:
    - { name: metrics, port: 9090, targetPort: metrics }
{{- end }}
