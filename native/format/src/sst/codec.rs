//! How blocks are compressed. The codecs' libraries come from the caller.

use dredge_core::lsm::Compression;

/// Stands for the codec's own default.
pub const DEFAULT_LEVEL: i32 = 32767;

/// In the order of RocksDB's numbers for them.
pub(super) const COMPRESSIONS: [(&str, Compression); 8] = [
    ("NoCompression", Compression::None),
    ("Snappy", Compression::Snappy),
    ("Zlib", Compression::Zlib),
    ("BZip2", Compression::Bzip2),
    ("LZ4", Compression::Lz4),
    ("LZ4HC", Compression::Lz4hc),
    ("Xpress", Compression::Xpress),
    ("ZSTD", Compression::Zstd),
];

pub trait Codec {
    /// Whether it can decompress this.
    fn reads(&self, compression: Compression) -> bool;

    /// False unless `packed` fills `raw` exactly.
    fn decompress(&mut self, compression: Compression, packed: &[u8], raw: &mut [u8]) -> bool;

    /// The length of the result, or `None` if it failed.
    fn compress(
        &mut self,
        compression: Compression,
        level: i32,
        raw: &[u8],
        packed: &mut [u8],
    ) -> Option<usize>;
}

/// Its number and its name.
pub(super) fn identify(compression: Compression) -> (u8, &'static str) {
    let mut all = (0..).zip(COMPRESSIONS);
    all.find(|(_, (_, own))| *own == compression).map_or((0, ""), |(n, (name, _))| (n, name))
}

/// A compressed block starts with its raw length. Snappy's own format does that already.
pub(super) fn states_its_length(compression: Compression) -> bool {
    compression == Compression::Snappy
}
