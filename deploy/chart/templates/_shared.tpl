{{- define "fedsync.scope" -}}
{{ .Values.global.scope | default "Cluster" }}
{{- end }}

{{/* A role and its binding. Takes root, kind (Role or ClusterRole), name, account and rules (YAML text). */}}
{{- define "fedsync.grant" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ include "fedsync.metadata" . }}
rules:
  {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ include "fedsync.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* Takes root and name, and optionally kind, labels and annotations. */}}
{{- define "fedsync.metadata" -}}
metadata:
  name: {{ .name }}
  {{- if ne (.kind | default "") "ClusterRole" }}
  namespace: {{ .root.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- merge (dict "app.kubernetes.io/name" "fedsync") (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}


{{- define "fedsync.selector" -}}
app.kubernetes.io/name: fedsync
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* What both pods share. It ends inside their one container. Takes root and component. */}}
{{- define "fedsync.pod" -}}
{{- $all := .root.Values.controllermanager }}
{{- $controller := $all.controller }}
{{- if eq $controller.image "kubefed" }}
{{- fail "controllermanager.controller.image names KubeFed's image: set repository, image and tag to your fedsync image" }}
{{- end -}}
serviceAccountName: fedsync-{{ .component }}
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
{{- range $field, $value := dict "nodeSelector" $all.commonNodeSelector "tolerations" $all.commonTolerations "imagePullSecrets" $all.imagePullSecrets "priorityClassName" $controller.priorityClassName }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
containers:
  - name: {{ .component }}
    image: {{ printf "%s/%s:%v" ($controller.repository | default "") $controller.image ($controller.tag | default .root.Chart.AppVersion) | trimPrefix "/" | quote }}
    imagePullPolicy: {{ $controller.imagePullPolicy | default "IfNotPresent" }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
{{- end }}

{{/*
Node's flags for a memory limit. The heap gets three quarters, and the rest is for buffers, TLS and Node itself. With more
room for new objects, fewer requests under way outlive a collection. Node rounds that room up to a power of two.
*/}}
{{- define "fedsync.heapFlags" -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $unit := regexFind "[A-Za-z]*$" (toString .) }}
{{- $bytes := get $units $unit | required (printf "the memory limit %v needs a unit such as Mi or Gi" .) }}
{{- $heap := divf (mulf (trimSuffix $unit (toString .)) $bytes 0.75) 1048576 | int }}
{{- printf "--max-old-space-size=%d --max-semi-space-size=%d" $heap (div $heap 24 | min 64 | max 1) }}
{{- end }}
