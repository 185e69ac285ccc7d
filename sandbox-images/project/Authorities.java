import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;

/** Turns a PEM file of authorities into a trust store. keytool would start once for each of them. */
public class Authorities {
  public static void main(String[] paths) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);

    for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(new FileInputStream(paths[0]))) {
      store.setCertificateEntry("authority-" + store.size(), each);
    }

    try (FileOutputStream file = new FileOutputStream(paths[1])) {
      store.store(file, "public".toCharArray());
    }
  }
}
