# Handling errors.

# Calls `func`, and gives its error's message if it fails. Budget, progress and purity errors cannot be
# caught.
catch = lambda func: () -> any -> str {}
