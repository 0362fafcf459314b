//! A sandbox's name server. It asks this computer's resolver, and remembers which name led to which
//! address, since a connection shows only the address.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};
use tokio::net::UdpSocket;
use url::Host;

use crate::destination::is_host_name;
use crate::rule::{is_public, own_networks};
use crate::{Destination, Grants, Network};

const TTL_SECONDS: u32 = 30;
/// So that an answer fits in one packet.
const MAX_ADDRESSES: usize = 8;
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();
const FORWARD_TIMEOUT: Duration = Duration::from_secs(4);
/// The start of 198.18.0.0/16, which the rule never allows.
const PLACEHOLDERS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 0);

pub struct Names {
    grants: Grants,
    memory: Mutex<Memory>,
}

struct Memory {
    /// Where the granted hosts' names have led. No other name can displace these.
    granted: LruCache<SocketAddr, String>,
    /// The last name that led to each address, to show the owner.
    recent: LruCache<IpAddr, String>,
    last_placeholder: u16,
}

impl Names {
    pub fn new(grants: Grants) -> Names {
        let memory = Memory {
            granted: LruCache::new(REMEMBERED),
            recent: LruCache::new(REMEMBERED),
            last_placeholder: 0,
        };
        Names {
            grants,
            memory: Mutex::new(memory),
        }
    }

    pub fn granted_name(&self, address: SocketAddr) -> Option<String> {
        self.memory.lock().granted.get(&address).cloned()
    }

    /// The destination as the server named it.
    pub fn destination(&self, address: SocketAddr) -> Destination {
        let by_address = Destination::from(address);
        match self.memory.lock().recent.get(&address.ip()) {
            Some(name) if !by_address.is_localhost() => {
                Destination::new(Host::Domain(name.clone()), address.port())
            }
            _ => by_address,
        }
    }

    /// `None` for a packet that is no query.
    pub async fn answer(&self, query: &[u8]) -> Option<Vec<u8>> {
        let packet = Packet::parse(query).ok()?;
        let question = packet.questions.first()?.clone();
        let name = question.qname.to_string().to_ascii_lowercase();
        let mut reply = Packet::new_reply(packet.id());
        reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
        reply.questions.push(question.clone());

        let has_internet = self.grants.network == Network::Internet;
        match question.qtype {
            _ if !is_host_name(&name) => *reply.rcode_mut() = RCODE::NameError,
            QTYPE::TYPE(kind @ (TYPE::A | TYPE::AAAA)) => {
                let addresses = self.look_up(&name).await.unwrap_or_default();
                if addresses.is_empty() {
                    *reply.rcode_mut() = RCODE::NameError;
                }
                let records = addresses.into_iter().filter_map(|address| match address {
                    IpAddr::V4(address) => (kind == TYPE::A).then(|| RData::A(address.into())),
                    IpAddr::V6(address) => (kind != TYPE::A).then(|| RData::AAAA(address.into())),
                });
                for data in records {
                    let name = question.qname.clone();
                    let record = ResourceRecord::new(name, CLASS::IN, TTL_SECONDS, data);
                    reply.answers.push(record);
                }
            }
            // Database drivers and mail checkers need these. Reverse lookups would map the local network.
            QTYPE::TYPE(TYPE::SRV | TYPE::TXT | TYPE::MX | TYPE::NS) if has_internet => {
                let forwarded = tokio::time::timeout(FORWARD_TIMEOUT, forward(query)).await;
                match forwarded {
                    Ok(Ok(answer)) => return Some(answer),
                    _ => *reply.rcode_mut() = RCODE::ServerFailure,
                }
            }
            _ => {}
        }
        reply.build_bytes_vec_compressed().ok()
    }

    /// A name that leads nowhere allowed gets a placeholder. The server then learns nothing of the local
    /// network, and its attempt to connect shows the owner both the name and the port.
    async fn look_up(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let hosts = self.grants.hosts.iter();
        let granted: Vec<_> = hosts.filter(|host| host.name() == Some(name)).collect();
        if !self.grants.may_look_up(name) {
            return Ok(vec![self.memory.lock().placeholder(name)]);
        }

        let found = tokio::net::lookup_host((name, 0)).await?;
        let mut addresses: Vec<IpAddr> = found.map(|address| address.ip()).collect();
        let own_networks = own_networks()?;
        addresses.retain(|address| self.may_reveal(name, *address, &own_networks));
        // Every connection seems to succeed from inside, so the server cannot try one family and then the
        // other. The resolver puts the one that works first.
        let is_ipv4 = addresses.first().is_some_and(IpAddr::is_ipv4);
        addresses.retain(|address| address.is_ipv4() == is_ipv4);
        addresses.truncate(MAX_ADDRESSES);

        let mut memory = self.memory.lock();
        if addresses.is_empty() {
            return Ok(vec![memory.placeholder(name)]);
        }
        for address in &addresses {
            memory.recent.put(*address, name.into());
            for host in &granted {
                let destination = SocketAddr::new(*address, host.port());
                memory.granted.put(destination, name.into());
            }
        }
        Ok(addresses)
    }

    fn may_reveal(&self, name: &str, address: IpAddr, own_networks: &[ipnet::IpNet]) -> bool {
        let is_allowed = |host: &Destination| {
            let destination = SocketAddr::new(address, host.port());
            self.grants.allows(Some(name), destination, own_networks)
        };
        is_public(address, own_networks) || self.grants.hosts.iter().any(is_allowed)
    }
}

impl Memory {
    fn placeholder(&mut self, name: &str) -> IpAddr {
        self.last_placeholder = self.last_placeholder.wrapping_add(1);
        let bits = PLACEHOLDERS.to_bits() + u32::from(self.last_placeholder);
        let address = Ipv4Addr::from_bits(bits).into();
        self.recent.put(address, name.into());
        address
    }
}

/// Asks this computer's first name server.
async fn forward(query: &[u8]) -> io::Result<Vec<u8>> {
    let settings = tokio::fs::read("/etc/resolv.conf").await?;
    let (settings, _) = resolv_conf::Config::parse_with_errors(&settings);
    let name_servers = settings.get_nameservers_or_local();
    let name_server = IpAddr::from(name_servers.first().ok_or(io::ErrorKind::NotFound)?);
    let anywhere: IpAddr = match name_server {
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((anywhere, 0)).await?;
    socket.connect((name_server, 53)).await?;
    socket.send(query).await?;
    let mut answer = Vec::with_capacity(4096);
    socket.recv_buf(&mut answer).await?;
    Ok(answer)
}
