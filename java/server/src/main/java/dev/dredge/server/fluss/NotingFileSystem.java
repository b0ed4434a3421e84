package dev.dredge.server.fluss;

import java.io.IOException;
import java.net.URI;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.fluss.fs.FSDataInputStream;
import org.apache.fluss.fs.FSDataOutputStream;
import org.apache.fluss.fs.FileStatus;
import org.apache.fluss.fs.FileSystem;
import org.apache.fluss.fs.FsPath;
import org.apache.fluss.fs.token.ObtainedSecurityToken;
import org.apache.fluss.utils.IOUtils;

/**
 * The file system of one snapshot's upload. Fluss gives shared files random names, and forgets them
 * if the upload ends early. So each name is noted in remote storage before its file is created.
 */
final class NotingFileSystem extends FileSystem {
    private final FileSystem files;
    private final FsPath ownFolder;
    private final FsPath notes;

    private final Queue<FSDataOutputStream> created = new ConcurrentLinkedQueue<>();
    private final ReadWriteLock stopLock = new ReentrantReadWriteLock();
    private boolean isStopped;

    /** Files in {@code ownFolder} need no note: that folder is removed as a whole. */
    NotingFileSystem(FileSystem files, FsPath ownFolder, FsPath notes) {
        this.files = files;
        this.ownFolder = ownFolder;
        this.notes = notes;
    }

    @Override
    public FSDataOutputStream create(FsPath file, WriteMode mode) throws IOException {
        stopLock.readLock().lock();
        try {
            if (isStopped) {
                throw new IOException("The upload was stopped");
            }
            if (!ownFolder.equals(file.getParent())) {
                FsPath note = new FsPath(notes, file.getName());
                note.getFileSystem().create(note, WriteMode.OVERWRITE).close();
            }
            FSDataOutputStream stream = files.create(file, mode);
            created.add(stream);
            return stream;
        } finally {
            stopLock.readLock().unlock();
        }
    }

    /** Afterwards no file appears, whatever Fluss's transfer threads are still doing. */
    void stop() {
        stopLock.writeLock().lock();
        isStopped = true;
        stopLock.writeLock().unlock();
        // In an object store, a file appears when it is closed.
        created.forEach(IOUtils::closeQuietly);
    }

    @Override
    public ObtainedSecurityToken obtainSecurityToken() throws IOException {
        return files.obtainSecurityToken();
    }

    @Override
    public URI getUri() {
        return files.getUri();
    }

    @Override
    public FileStatus getFileStatus(FsPath file) throws IOException {
        return files.getFileStatus(file);
    }

    @Override
    public FSDataInputStream open(FsPath file) throws IOException {
        return files.open(file);
    }

    @Override
    public FileStatus[] listStatus(FsPath folder) throws IOException {
        return files.listStatus(folder);
    }

    @Override
    public boolean delete(FsPath file, boolean recursive) throws IOException {
        return files.delete(file, recursive);
    }

    @Override
    public boolean mkdirs(FsPath folder) throws IOException {
        return files.mkdirs(folder);
    }

    @Override
    public boolean rename(FsPath from, FsPath to) throws IOException {
        return files.rename(from, to);
    }
}
