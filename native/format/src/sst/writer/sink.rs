//! Compresses blocks, and appends them with their trailers.

use std::io::{self, Write};

use dredge_core::lsm::Compression;

use super::options::TableOptions;
use crate::coding::put_varint;
use crate::sst::block_reader::StoredBlock;
use crate::sst::checksum::Salt;
use crate::sst::codec::{Codec, identify, states_its_length};
use crate::sst::footer::BlockHandle;

pub(super) struct BlockSink<'a, W> {
    pub file: W,
    pub offset: u64,
    pub salt: Salt,
    options: &'a TableOptions,
    codec: Box<dyn Codec>,
    header: Vec<u8>,
    packed: Vec<u8>,
}

impl<'a, W: Write> BlockSink<'a, W> {
    pub fn new(file: W, options: &'a TableOptions, salt: Salt, codec: Box<dyn Codec>) -> Self {
        Self { file, offset: 0, salt, options, codec, header: Vec::new(), packed: Vec::new() }
    }

    pub fn write(&mut self, raw: &[u8], may_compress: bool) -> io::Result<BlockHandle> {
        let mut packed = std::mem::take(&mut self.packed);
        let compressed = may_compress.then(|| self.compress(raw, &mut packed)).flatten();
        let length = compressed.unwrap_or_else(|| {
            raw.clone_into(&mut packed);
            packed.push(identify(Compression::None).0);
            packed.len()
        });
        let bytes = &packed[..length];
        let handle = self.append(bytes, self.options.checksum.of(bytes));
        self.packed = packed;
        handle
    }

    pub fn copy(&mut self, block: StoredBlock) -> io::Result<BlockHandle> {
        match self.options.checksum {
            own if own == block.checksum_type => self.append(block.bytes, block.checksum),
            own => self.append(block.bytes, own.of(block.bytes)),
        }
    }

    /// The length in `packed` with the compression type, unless too little is saved.
    fn compress(&mut self, raw: &[u8], packed: &mut Vec<u8>) -> Option<usize> {
        let TableOptions { layout, compression_level, max_compressed_bytes_per_kb, .. } =
            *self.options;
        let compression = Some(layout.compression).filter(|own| *own != Compression::None)?;
        self.header.clear();
        if !states_its_length(compression) {
            put_varint(&mut self.header, raw.len() as u64);
        }
        let header = &self.header;
        // The codecs are fastest with room for their worst case. This is Snappy's, the largest.
        let room = header.len() + raw.len() + raw.len() / 6 + 128;
        packed.resize(packed.len().max(room), 0);
        let (start, rest) = packed.split_at_mut(header.len());
        start.copy_from_slice(header);
        let length =
            header.len() + self.codec.compress(compression, compression_level, raw, rest)?;
        *packed.get_mut(length)? = identify(compression).0;
        (length <= raw.len() * max_compressed_bytes_per_kb / 1024).then_some(length + 1)
    }

    /// `bytes` end in the compression type.
    fn append(&mut self, bytes: &[u8], checksum: u32) -> io::Result<BlockHandle> {
        self.file.write_all(bytes)?;
        self.file.write_all(&self.salt.apply(checksum, self.offset).to_le_bytes())?;
        let handle = BlockHandle { offset: self.offset, bytes: bytes.len() as u64 - 1 };
        self.offset = handle.end();
        Ok(handle)
    }
}
