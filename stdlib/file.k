# Reading the files of the module and its dependencies. A path that leads anywhere else is an error. Paths
# that these functions return lie under a virtual root, so they do not depend on where the module is checked
# out.

# The absolute form of a path.
abs = lambda filepath: str -> str {}

# Adds text to a file.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
append = lambda filepath: str, content: str -> any {}

# Copies a file or folder.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
cp = lambda src: str, dest: str -> any {}

# The path of the source file that holds this call.
current = lambda -> str {}

# Removes a file or folder.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
delete = lambda filepath: str -> any {}

# Whether there is such a file or folder.
exists = lambda filepath: str -> bool {}

# The paths that match a pattern such as `"config/*.yaml"`, sorted.
glob = lambda pattern: str -> [str] {}

# Makes a folder.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
mkdir = lambda directory: str, exists: bool = False -> any {}

# The module's root folder.
modpath = lambda -> str {}

# Moves a file or folder.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
mv = lambda src: str, dest: str -> any {}

# The file's text.
read = lambda filepath: str -> str {}

# The value of an environment variable.
# Impure: it reads the environment
# Instead: pass the value in with `-D name="$VARIABLE"`, and read it with `option("name")`
read_env = lambda key: str -> str {}

# The file's bytes in base 64.
readbase64 = lambda filepath: str -> str {}

# The file's length in bytes.
size = lambda filepath: str -> int {}

# The working folder. A relative path starts beside the calling file, and is read from here if it is not there.
workdir = lambda -> str {}

# Writes text to a file.
# Impure: it changes the disk
# Instead: put the data in the output, and save that with `-o FILE`
write = lambda filepath: str, content: str -> any {}
