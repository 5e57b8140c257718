invariant_databases_keep_their_data = lambda object {
    """Every database is encrypted, and outlives both a slip in the console and its claim.

    Kinds: Instance
    """
    assert object.spec.forProvider.storageEncrypted, "its storage is not encrypted"
    assert object.spec.forProvider.deletionProtection, "it has no deletion protection"
    assert object.spec.deletionPolicy == "Orphan", "it would be destroyed with its claim"
}

invariant_teams_get_the_storage_that_they_ask_for = lambda object, xr {
    """Kinds: Instance"""
    assert object.spec.forProvider.allocatedStorage == xr.spec.storageGB
}
