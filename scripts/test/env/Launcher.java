import com.amazonaws.services.dynamodbv2.local.main.ServerRunner;
import com.amazonaws.services.dynamodbv2.local.server.DynamoDBProxyServer;
import java.lang.reflect.Field;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * Runs DynamoDB Local on loopback, which its own command line cannot, until standard input
 * closes. That happens however the parent ends, so no server is left behind.
 */
public final class Launcher {
    public static void main(String[] args) {
        try {
            DynamoDBProxyServer proxy = ServerRunner.createServerFromCommandLineArgs(args);
            Field field = DynamoDBProxyServer.class.getDeclaredField("server");
            field.setAccessible(true);
            ServerConnector connector = (ServerConnector) ((Server) field.get(proxy)).getConnectors()[0];
            connector.setHost("127.0.0.1");
            connector.setPort(Integer.getInteger("port"));
            proxy.safeStart();
            System.out.println("listening on http://127.0.0.1:" + connector.getLocalPort());
            while (System.in.read() >= 0) {}
        } catch (Throwable failure) {
            failure.printStackTrace();
        }
        Runtime.getRuntime().halt(0);
    }
}
