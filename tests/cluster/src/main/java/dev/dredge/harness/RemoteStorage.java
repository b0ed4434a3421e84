package dev.dredge.harness;

import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** The files under {@code remote.data.dir}, reached without Fluss or Dredge. */
public interface RemoteStorage {
    Optional<String> read(String path) throws Exception;

    void write(String path, String text) throws Exception;

    void delete(String path) throws Exception;

    /** The bytes of every file, by its path. */
    Map<String, byte[]> readAll() throws Exception;

    static RemoteStorage inFolder(Path folder) {
        return new RemoteStorage() {
            @Override
            public Optional<String> read(String path) throws Exception {
                try {
                    return Optional.of(Files.readString(folder.resolve(path)));
                } catch (NoSuchFileException missing) {
                    return Optional.empty();
                }
            }

            @Override
            public void write(String path, String text) throws Exception {
                Files.createDirectories(folder.resolve(path).getParent());
                Files.writeString(folder.resolve(path), text);
            }

            @Override
            public Map<String, byte[]> readAll() throws Exception {
                return Folders.readAll(folder);
            }

            @Override
            public void delete(String path) throws Exception {
                Files.delete(folder.resolve(path));
            }
        };
    }
}
