import sys

from cltree.context import facts
from tests.context.facts.routes import extracted
from tests.context.running import put

CHART = """
== deploy/shop/Chart.yaml
apiVersion: v2
name: shop
version: 1.0.0
== deploy/shop/templates/_helpers.tpl
{{- define "labels" }}tier: web{{ end }}
== deploy/shop/templates/web.yaml
{{- /* kind: Ghost }} */ -}}
{{- $port := 80 }}
{{- if .Values.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: "shop/web:{{ .Values.tag | default "}}" }}"
          envFrom:
            - configMapRef:
                name: settings
        - name: side
          {{- if .Values.debug }}
          image: busybox
          {{- else }}
          image: scratch
          {{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: plain
spec:
  selector:
    app: web
  ports:
    - port: 443
    - port: {{ $port }}
---
apiVersion: v1
kind: Service
metadata:
  name: web{{ if .Values.debug }}-debug{{ end }}
spec:
  selector:
    app: web
    {{- include "labels" . | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
{{- if .Values.debug }}
  - a
{{- else }}
  a: b
{{- end }}
"""


def test_a_helm_chart_gives_its_resources_with_templated_values_unknown(tmp_path):
    extraction = extracted(tmp_path, "k8s", CHART)
    place = {"chart": "deploy/shop", "source": "deploy/shop/templates/web.yaml"}
    web = {"kind": "Deployment", "name": "<?>-web", "images": ["<?>", "shop/web:<?>"]}
    plain = {"kind": "Service", "name": "plain", "ports": ["443", "<?>"]}
    assert extraction.warnings == []
    assert extraction.facts["k8s", "."]["resources"] == [
        web | {"uses": ["ConfigMap/settings"]} | place,
        plain | {"selects": ["Deployment/<?>-web"]} | place,
        {"kind": "Service", "name": "web<?>", "selects": ["<?>"]} | place,
        {"kind": "ConfigMap", "name": "<?>"} | place,
    ]


def pair(n):
    return f"""---
kind: Deployment
metadata: {{name: d{n}}}
spec: {{template: {{metadata: {{labels: {{team: a, app: a{n}}}}}}}}}
---
kind: Service
metadata: {{name: s{n}}}
spec: {{selector: {{team: a, app: a{n}}}}}
"""


def test_ten_times_the_resources_take_ten_times_the_calls(tmp_path):
    def calls(pairs):
        put(tmp_path, "k8s/all.yaml", "".join(map(pair, range(pairs))))
        count = 0

        def note(*_):
            nonlocal count
            count += 1

        sys.setprofile(note)
        try:
            resources = facts.extract(tmp_path, [("k8s", ".", {})]).facts["k8s", "."]["resources"]
        finally:
            sys.setprofile(None)
        assert [it["selects"] for it in resources[1::2]] == [
            [f"Deployment/d{n}"] for n in range(pairs)
        ]
        return count

    assert calls(2000) <= 10 * calls(200)
