"""What the release is, and what a cluster makes of it."""

import pytest

import ken
from ken.cluster import Cluster
from models.helm_toolkit_fluxcd_io_v2_helm_release import HelmRelease


@pytest.mark.ken(arguments={"replicas": 3})
def test_replicas_reach_the_chart(ken_objects: ken.Objects) -> None:
    rendered = ken_objects.one("HelmRelease")
    release = HelmRelease.model_validate(rendered.data)

    assert release.spec and release.spec.values == {"deployment": {"replicas": 3}}
    assert release.model_dump() == rendered.data
    assert rendered.origin("spec.values.deployment.replicas").file == "main.k"


def test_all_belongs_to_traefik(ken_object: ken.Object) -> None:
    assert (ken_object.namespace or ken_object.name) == "traefik"


@pytest.mark.holds("applied")
def test_the_release_is_applied(cluster: Cluster, ken_objects: ken.Objects) -> None:
    rendered = ken_objects.one("HelmRelease")
    wanted = HelmRelease.model_validate(rendered.data)

    cluster.wait_for(rendered, HelmRelease, until=lambda live: live.spec == wanted.spec)


@pytest.mark.holds("installed")
def test_the_chart_is_installed(cluster: Cluster, ken_objects: ken.Objects) -> None:
    live = cluster.wait_ready(ken_objects.one("HelmRelease"), HelmRelease)

    assert live.status and live.status.lastAttemptedRevision
    assert live.status.lastAttemptedRevision.startswith("37.")
