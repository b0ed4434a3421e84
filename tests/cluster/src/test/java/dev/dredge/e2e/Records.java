package dev.dredge.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.zip.CRC32;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** The envelope of Dredge's records, for tests that stand in for another version. */
public final class Records {
    private Records() {}

    public static ObjectNode bodyOf(byte[] record) throws IOException {
        return (ObjectNode) new ObjectMapper().readTree(record).get("body");
    }

    public static byte[] withBody(String body) {
        CRC32 crc = new CRC32();
        crc.update(body.getBytes(UTF_8));
        return ("{\"format\":1,\"crc\":" + crc.getValue() + ",\"body\":" + body + "}")
                .getBytes(UTF_8);
    }
}
