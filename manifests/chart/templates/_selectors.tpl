{{/*
Turns a selector in kubectl's notation into matchExpressions, as JSON. The
values are text because Helm would merge a map with the default one, and a
user's label would then be required together with ours.
*/}}
{{- define "fieldwatch.expressions" -}}
{{- $expressions := list }}
{{- range $term := regexFindAll "[^,(]+(\\([^)]*\\))?" . -1 }}
{{- $term = trim $term }}
{{- $words := regexFindAll "[A-Za-z0-9._/-]+" $term -1 }}
{{- $expression := dict "key" (first $words) "operator" (ternary "DoesNotExist" "Exists" (hasPrefix "!" $term)) }}
{{- if contains "(" $term }}
{{- $_ := set $expression "operator" (ternary "In" "NotIn" (eq (index $words 1) "in")) }}
{{- $_ := set $expression "values" (slice $words 2) }}
{{- else if contains "=" $term }}
{{- $_ := set $expression "operator" (ternary "NotIn" "In" (contains "!=" $term)) }}
{{- $_ := set $expression "values" (rest $words | default (list "")) }}
{{- end }}
{{- if $words }}{{ $expressions = append $expressions $expression }}{{ end }}
{{- end }}
{{- toJson $expressions }}
{{- end -}}

{{/*
Returns selectors, as JSON, that between them match every namespace that the
given expressions do not, and none twice. A selector cannot say "or", so
not (A and B) becomes: not A; A and not B.
*/}}
{{- define "fieldwatch.complement" -}}
{{- $opposites := dict "In" "NotIn" "NotIn" "In" "Exists" "DoesNotExist" "DoesNotExist" "Exists" }}
{{- $cases := list }}{{ $earlier := list }}
{{- range . }}
{{- $cases = append $cases (append $earlier (set (deepCopy .) "operator" (get $opposites .operator))) }}
{{- $earlier = append $earlier . }}
{{- end }}
{{- toJson ($cases | default (list (list))) }}
{{- end -}}

{{- define "fieldwatch.excludedNamespaces" -}}
{{- concat .Values.optIn.excludedNamespaces (ternary (list .Release.Namespace) (list) .Values.optIn.excludeOwnNamespace) | uniq | toJson }}
{{- end -}}

{{/* CEL for "the object o matches these expressions". Without any it is false, as an empty opt-in selector is. */}}
{{- define "fieldwatch.matchesInCEL" -}}
{{- $tests := list }}
{{- range . }}
{{- $test := printf "has(o.metadata.labels) && %s in o.metadata.labels" (toJson .key) }}
{{- if hasKey . "values" }}{{ $test = printf "%s && o.metadata.labels[%s] in %s" $test (toJson .key) (toJson .values) }}{{ end }}
{{- $tests = append $tests (printf "%s(%s)" (ternary "" "!" (has .operator (list "In" "Exists"))) $test) }}
{{- end }}
{{- join " && " $tests | default "false" }}
{{- end -}}
