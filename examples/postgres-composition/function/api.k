# The API that teams use. `ken bundle` derives the XRD from these schemas.
@info(claim="PostgresInstance")
schema XPostgresInstance:
    """A PostgreSQL database, with backups."""
    apiVersion: "platform.example.com/v1alpha1" = "platform.example.com/v1alpha1"
    kind: "XPostgresInstance" = "XPostgresInstance"
    metadata: Metadata
    spec: PostgresSpec
    status?: PostgresStatus

schema PostgresSpec:
    # The size of the database's disk. It can only grow.
    @info(rule="self >= oldSelf", message="storage cannot shrink")
    storageGB: int
    # How long backups are kept.
    retentionDays: int = 14

    check:
        20 <= storageGB <= 1000
        1 <= retentionDays <= 35
        retentionDays >= 7 if storageGB > 100, "a database of over 100 GB keeps its backups for a week or more"

schema PostgresStatus:
    # The database's host name, once it has one.
    address?: str

schema Metadata:
    name: str
    labels?: {str:str}
