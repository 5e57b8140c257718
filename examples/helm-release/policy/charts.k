# House rules for Helm charts. `ken render --policy policy` holds the objects to them.
import regex

invariant_charts_come_over_tls = lambda object {
    """Kinds: HelmRepository"""
    assert regex.match(object.spec.url, "^(https|oci)://"), "fetch charts over HTTPS or from a registry"
}

invariant_charts_are_pinned = lambda object {
    """Kinds: HelmRelease"""
    assert regex.match(object.spec.chart.spec.version or "", r"^\d+\.\d+\.\d+$"), "name one version of the chart"
}
