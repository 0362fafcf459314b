//! Follows a remote server's redirects, as far as its secret headers may go and no call can run twice.

use reqwest::header::LOCATION;
use reqwest::{Method, RequestBuilder, Response};
use url::Url;

use super::client::{Client, SendError};

const MAX_REDIRECTS: usize = 5;

/// Sends a request. A redirect that is not followed is returned as the response.
pub async fn send(client: &Client, request: RequestBuilder) -> Result<Response, SendError> {
    let mut request = request.build()?;
    for _ in 0..MAX_REDIRECTS {
        let Some(copy) = request.try_clone() else {
            break;
        };
        let response = client.execute(copy).await?;
        match target(&response) {
            Some(to)
                if is_same_server(request.url(), &to)
                    && may_repeat(request.method(), &response) =>
            {
                *request.url_mut() = to;
            }
            _ => return Ok(response),
        }
    }
    client.execute(request).await
}

/// Where a response redirects to, if it does.
pub fn target(response: &Response) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    response
        .url()
        .join(response.headers().get(LOCATION)?.to_str().ok()?)
        .ok()
}

/// The same origin, or the https form of it on the usual ports.
pub fn is_same_server(from: &Url, to: &Url) -> bool {
    let is_upgrade =
        from.scheme() == "http" && to.scheme() == "https" && from.port().or(to.port()).is_none();
    from.origin() == to.origin() || is_upgrade && from.host() == to.host()
}

/// A 302 or a 303 may follow a POST that was acted on.
fn may_repeat(method: &Method, response: &Response) -> bool {
    method == Method::GET || matches!(response.status().as_u16(), 301 | 307 | 308)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_may_go_to_the_same_origin_or_its_https_form() {
        let is_same =
            |from, to| is_same_server(&Url::parse(from).unwrap(), &Url::parse(to).unwrap());
        assert!(is_same(
            "https://a.example/mcp",
            "https://a.example:443/mcp/"
        ));
        assert!(is_same("http://a.example/mcp", "https://a.example/mcp"));
        assert!(!is_same("https://a.example/mcp", "http://a.example/mcp"));
        assert!(!is_same(
            "http://a.example/mcp",
            "https://a.example:8443/mcp"
        ));
        assert!(!is_same("http://a.example/mcp", "https://b.a.example/mcp"));
    }
}
