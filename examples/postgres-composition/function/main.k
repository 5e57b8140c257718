import models.v1beta1 as provider

_REGION = "eu-west-1"

_params = option("params")
_xr: XPostgresInstance = _params.oxr
_claim = _params.oxr.spec.claimRef

# What the provider has reported so far. At first there is nothing.
_status = _params.ocds?.database?.Resource?.status
_conditions = _status?.conditions or []
_is_ready = any condition in _conditions {
    condition.type == "Ready" and condition.status == "True"
}

# Crossplane knows a resource by this key. A new key deletes the resource and makes another.
_key = lambda key: str -> {str:str} {
    {"krm.kcl.dev/composition-resource-name" = key}
}

_database = provider.Instance {
    metadata.annotations = _key("database")
    spec = {
        deletionPolicy = "Orphan"
        forProvider = {
            region = _REGION
            engine = "postgres"
            engineVersion = "16"
            allocatedStorage = _xr.spec.storageGB
            storageEncrypted = True
            deletionProtection = True
        }
        writeConnectionSecretToRef = {
            name = "${_xr.metadata.name}-database"
            namespace = "crossplane-system"
        }
    }
}

# The provider's Secret is out of the team's reach, so they get a copy beside their claim.
_connection = {
    apiVersion = "v1"
    kind = "Secret"
    metadata = {
        annotations = _key("connection")
        name = "${_claim?.name or _xr.metadata.name}-connection"
        namespace = _claim?.namespace or "crossplane-system"
    }
    data = _params.ocds?.database?.ConnectionDetails or {}
}

# A plan that exists is kept while the database restarts: leaving it out would delete it.
_backups = provider.BackupPlan {
    metadata.annotations = _key("backups")
    spec.forProvider = {
        region = _REGION
        instanceId = _status.atProvider.id
        retentionDays = _xr.spec.retentionDays
    }
} if _is_ready or "backups" in _params.ocds else None

_composite = {
    apiVersion = _xr.apiVersion
    kind = _xr.kind
    if _status?.atProvider?.address:
        status.address = _status.atProvider.address
}

items = [
    _composite
    _database
    _connection
    if _backups:
        _backups
]
