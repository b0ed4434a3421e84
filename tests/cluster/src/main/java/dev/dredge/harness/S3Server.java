package dev.dredge.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * S3Proxy, which checks signatures. It keeps objects in memory: on disk it cannot delete Hadoop's
 * folder markers.
 */
final class S3Server extends Server implements RemoteStorage {
    private static final String BUCKET = "warehouse";
    private static final String PREFIX = "remote";
    private static final String ACCESS_KEY = "test-access-key";
    static final String SECRET_KEY = "test-secret-key";
    static final String SECRET_VARIABLE = "S3_SECRET";

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    S3Server(WorkFolder work) throws IOException {
        super("s3", work);
    }

    @Override
    public void start() throws Exception {
        super.start();
        send("PUT", "", "");
    }

    @Override
    public Optional<String> read(String path) throws Exception {
        return send("GET", "/" + PREFIX + "/" + path, "").map(bytes -> new String(bytes, UTF_8));
    }

    @Override
    public Map<String, byte[]> readAll() throws Exception {
        String listing = new String(send("GET", "", "").orElseThrow(), UTF_8);
        if (!listing.contains("<IsTruncated>false")) {
            throw new IllegalStateException("The bucket has more objects than one listing.");
        }
        Map<String, byte[]> all = new TreeMap<>();
        Matcher key = Pattern.compile("<Key>" + PREFIX + "/([^<]*[^/<])</Key>").matcher(listing);
        while (key.find()) {
            String path = key.group(1);
            send("GET", "/" + PREFIX + "/" + path, "").ifPresent(bytes -> all.put(path, bytes));
        }
        return all;
    }

    @Override
    public void write(String path, String text) throws Exception {
        send("PUT", "/" + PREFIX + "/" + path, text).orElseThrow();
    }

    @Override
    public void delete(String path) throws Exception {
        send("DELETE", "/" + PREFIX + "/" + path, "").orElseThrow();
    }

    Map<String, String> flussSettings() {
        return Map.of(
                "remote.data.dir",
                "s3://" + BUCKET + "/" + PREFIX,
                "s3.endpoint",
                endpoint(),
                "s3.region",
                // Fluss's own client does not look at this.
                "eu-south-2",
                "s3.access-key",
                ACCESS_KEY,
                "s3.secret-key",
                "${env." + SECRET_VARIABLE + "}",
                "s3.path-style-access",
                "true",
                // Fluss would ask Amazon when a client wants a token.
                "s3.assumed.role.sts.endpoint",
                endpoint());
    }

    @Override
    List<String> prepare(List<String> flags) throws IOException {
        Properties settings = new Properties();
        settings.setProperty("s3proxy.endpoint", endpoint());
        settings.setProperty("s3proxy.authorization", "aws-v2-or-v4");
        settings.setProperty("s3proxy.identity", ACCESS_KEY);
        settings.setProperty("s3proxy.credential", SECRET_KEY);
        settings.setProperty("jclouds.provider", "transient");
        Path file = folder().resolve("s3proxy.conf");
        try (OutputStream out = Files.newOutputStream(file)) {
            settings.store(out, null);
        }
        return Jvm.command(
                flags,
                Checkout.classPath(Checkout.extraJar("s3proxy.jar")),
                "org.gaul.s3proxy.Main",
                "--properties",
                file.toString());
    }

    /** Signs in S3's older and shorter way. Empty if there is no such object. */
    private Optional<byte[]> send(String method, String key, String body) throws Exception {
        String resource = "/" + BUCKET + key;
        String date =
                DateTimeFormatter.RFC_1123_DATE_TIME.format(ZonedDateTime.now(ZoneOffset.UTC));
        Mac mac = Mac.getInstance("HmacSHA1");
        mac.init(new SecretKeySpec(SECRET_KEY.getBytes(UTF_8), mac.getAlgorithm()));
        String signed = method + "\n\n\n\nx-amz-date:" + date + "\n" + resource;
        String signature = Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8)));
        HttpRequest request =
                HttpRequest.newBuilder(URI.create(endpoint() + resource))
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .header("x-amz-date", date)
                        .header("Authorization", "AWS " + ACCESS_KEY + ":" + signature)
                        .build();
        HttpResponse<byte[]> response = http.send(request, HttpResponse.BodyHandlers.ofByteArray());
        if (response.statusCode() == HttpURLConnection.HTTP_NOT_FOUND) {
            return Optional.empty();
        }
        if (response.statusCode() >= HttpURLConnection.HTTP_MULT_CHOICE) {
            throw new IOException(
                    method + " " + resource + ": " + new String(response.body(), UTF_8));
        }
        return Optional.of(response.body());
    }

    private String endpoint() {
        return "http://" + address();
    }
}
