package stack

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	integrations "github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2integrations"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscertificatemanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsroute53"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsroute53targets"
	"github.com/aws/jsii-runtime-go"

	"handoffwatch/core/api/rest"
)

const (
	stripePath = "/v1/billing/stripe"
	// defaultRoute takes what no other route does, so that a wrong path gets an error of the usual shape.
	defaultRoute = "$default"
)

// accessLogFormat names the route and never the path, since /mcp/<key> holds a key and /a/<token> a token.
const accessLogFormat = `{"gateway_id":"$context.requestId","request_id":"$context.integration.requestId",` +
	`"ip":"$context.identity.sourceIp","route":"$context.routeKey","status":"$context.status",` +
	`"ms":"$context.responseLatency","error":"$context.error.responseType"}`

// addAPI makes the API with no routes. The functions' environment can then hold its URL
// without a cycle: they depend on the API, and only its routes depend on them.
func (w *HandoffWatch) addAPI() {
	w.API = awsapigatewayv2.NewHttpApi(w.Construct, jsii.String("Api"), &awsapigatewayv2.HttpApiProps{
		ApiName: awscdk.Stack_Of(w.Construct).StackName(), Description: jsii.String("Handoff Watch"), CreateDefaultStage: jsii.Bool(false),
	})
	w.URL = w.API.ApiEndpoint()
	rate := *w.props.withDefaults().RateLimit
	burst := *cmp.Or(w.props.BurstLimit, new(2*rate))
	options := &awsapigatewayv2.HttpStageOptions{
		StageName: jsii.String("$default"), AutoDeploy: jsii.Bool(true),
		Throttle: &awsapigatewayv2.ThrottleSettings{RateLimit: jsii.Number(rate), BurstLimit: jsii.Number(burst)},
	}
	if w.props.Domain != "" {
		w.addDomain()
		options.DomainMapping = &awsapigatewayv2.DomainMappingOptions{DomainName: w.Domain}
	}
	stage := w.API.AddStage(jsii.String("Stage"), options)
	// Outside this prefix, a log group must be added to a policy of 5,120 characters that
	// the whole account shares, and the deployment fails where that is full.
	logName := "/aws/vendedlogs/" + *awscdk.Names_UniqueResourceName(w.API, &awscdk.UniqueResourceNameOptions{Separator: jsii.String("-")})
	// The option AccessLogSettings is an interface in Go, with no implementation; the resource takes plain values.
	w.stage, _ = stage.Node().DefaultChild().(awsapigatewayv2.CfnStage)
	w.stage.SetAccessLogSettings(&awsapigatewayv2.CfnStage_AccessLogSettingsProperty{
		DestinationArn: w.newLogGroup(w.API, &logName).LogGroupArn(), Format: jsii.String(accessLogFormat),
	})
}

func (w *HandoffWatch) addDomain() {
	name := &w.props.Domain
	var zone awsroute53.IHostedZone
	if w.props.HostedZoneID != "" {
		// A zone's name only serves to complete the names of records, and ours is complete: no look-up is needed.
		zone = awsroute53.HostedZone_FromHostedZoneAttributes(w.Construct, jsii.String("Zone"),
			&awsroute53.HostedZoneAttributes{HostedZoneId: &w.props.HostedZoneID, ZoneName: name})
	}
	var certificate awscertificatemanager.ICertificate
	if w.props.CertificateARN != "" {
		certificate = awscertificatemanager.Certificate_FromCertificateArn(w.Construct, jsii.String("Certificate"), &w.props.CertificateARN)
	} else {
		certificate = awscertificatemanager.NewCertificate(w.Construct, jsii.String("Certificate"),
			&awscertificatemanager.CertificateProps{DomainName: name, Validation: awscertificatemanager.CertificateValidation_FromDns(zone)})
	}
	w.Domain = awsapigatewayv2.NewDomainName(w.Construct, jsii.String("Domain"), &awsapigatewayv2.DomainNameProps{
		DomainName: name, Certificate: certificate, SecurityPolicy: awsapigatewayv2.SecurityPolicy_TLS_1_2,
	})
	w.URL = jsii.String("https://" + *name)
	if zone != nil {
		target := awsroute53targets.NewApiGatewayv2DomainProperties(w.Domain.RegionalDomainName(), w.Domain.RegionalHostedZoneId())
		awsroute53.NewARecord(w.Construct, jsii.String("Record"), &awsroute53.ARecordProps{
			Zone: zone, Target: awsroute53.RecordTarget_FromAlias(target),
		})
	}
}

func (w *HandoffWatch) addRoutes(name string, function awslambda.Function, routes []string) {
	// Each route gets its own permission to invoke: the CDK's one for the whole API, /*/*/*, leaves out the default route.
	integration := integrations.NewHttpLambdaIntegration(&name, function, &integrations.HttpLambdaIntegrationProps{
		PayloadFormatVersion: awsapigatewayv2.PayloadFormatVersion_VERSION_2_0(),
	})
	for _, route := range routes {
		if route == defaultRoute {
			w.throttle(route, awsapigatewayv2.NewHttpRoute(w.API, jsii.String("Unknown"), &awsapigatewayv2.HttpRouteProps{
				HttpApi: w.API, RouteKey: awsapigatewayv2.HttpRouteKey_DEFAULT(), Integration: integration,
			}))
			continue
		}
		method, path, _ := strings.Cut(route, " ")
		added := w.API.AddRoutes(&awsapigatewayv2.AddRoutesOptions{
			Path: &path, Methods: &[]awsapigatewayv2.HttpMethod{awsapigatewayv2.HttpMethod(method)}, Integration: integration,
		})
		if method == http.MethodGet && (rest.IsDocument(path) || path == "/healthz") {
			w.throttle(route, (*added)[0])
		}
	}
}

// throttle gives the low throttle to a route that no account pays for.
func (w *HandoffWatch) throttle(key string, route awsapigatewayv2.HttpRoute) {
	// A browser asks for all of the page's files at once.
	const assets, burstSeconds = 4, 10
	rate := *w.props.withDefaults().DocumentRateLimit
	if strings.HasPrefix(key, "GET /assets/") {
		rate *= assets
	}
	w.throttles[key] = map[string]any{"ThrottlingRateLimit": rate, "ThrottlingBurstLimit": rate * burstSeconds}
	// The gateway refuses settings for a route that is not there yet.
	w.stage.Node().AddDependency(route.Node().DefaultChild())
}
