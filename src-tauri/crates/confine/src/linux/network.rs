//! The sandbox's network. Every address is local in it, so nothing can leave, and a listener learns
//! from each connection where the server meant to go.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::OwnedFd;

use netlink_packet_core::{NLM_F_ACK, NLM_F_CREATE, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_route::address::{AddressAttribute, AddressHeaderFlags, AddressMessage};
use netlink_packet_route::link::{LinkFlags, LinkMessage};
use netlink_packet_route::route::{
    RouteAttribute, RouteHeader, RouteMessage, RouteProtocol, RouteScope, RouteType,
};
use netlink_packet_route::{AddressFamily, RouteNetlinkMessage};
use rustix::net::{RecvFlags, SendFlags, SocketFlags, SocketType};
use socket2::{Domain, Protocol, SockFilter, Socket, Type};

use super::channel::Role;
use super::context::Context;

pub const NAME_SERVER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);
const LOOPBACK_INDEX: u32 = 1;
/// Resolvers skip a family in which the computer has only a loopback address. These two belong to nobody.
const OWN_V4: Ipv4Addr = Ipv4Addr::new(192, 0, 0, 8);
const OWN_V6: Ipv6Addr = Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 1);

/// Sets the network up, and gives the sockets that the relay needs.
pub fn open(ports: &[u16]) -> io::Result<Vec<(Role, OwnedFd)>> {
    bring_loopback_up().context("starting the loopback interface")?;
    make_all_local(OWN_V4.into()).context("adding a route")?;
    // IPv6 may be switched off.
    let has_ipv6 = make_all_local(OWN_V6.into()).is_ok();

    let mut sockets = Vec::new();
    // A listener on every IPv6 address takes IPv4 too.
    let everywhere: IpAddr = if has_ipv6 {
        Ipv6Addr::UNSPECIFIED.into()
    } else {
        Ipv4Addr::UNSPECIFIED.into()
    };
    for port in ports {
        let listener = TcpListener::bind(SocketAddr::new(everywhere, *port))
            .context(&format!("opening port {port}"))?;
        sockets.push((Role::TcpListener, listener.into()));
    }
    let dns = UdpSocket::bind((NAME_SERVER, 53)).context("opening the name server")?;
    sockets.push((Role::Dns, dns.into()));
    // These only serve the log, so the server starts without them.
    for domain in [Domain::IPV4, Domain::IPV6] {
        sockets.extend(resets(domain).map(|socket| (Role::Resets, socket.into())));
    }
    Ok(sockets)
}

fn bring_loopback_up() -> io::Result<()> {
    let mut link = LinkMessage::default();
    link.header.index = LOOPBACK_INDEX;
    link.header.flags = LinkFlags::Up;
    link.header.change_mask = LinkFlags::Up;
    request(RouteNetlinkMessage::SetLink(link))
}

/// As `ip address add OWN dev lo` and `ip route add local default dev lo`.
fn make_all_local(own: IpAddr) -> io::Result<()> {
    let (family, prefix_length) = match own {
        IpAddr::V4(_) => (AddressFamily::Inet, 32),
        IpAddr::V6(_) => (AddressFamily::Inet6, 128),
    };
    let mut address = AddressMessage::default();
    address.header.family = family;
    address.header.prefix_len = prefix_length;
    address.header.index = LOOPBACK_INDEX;
    address.header.flags = AddressHeaderFlags::Nodad;
    address.attributes.push(AddressAttribute::Local(own));
    request(RouteNetlinkMessage::NewAddress(address))?;

    let mut route = RouteMessage::default();
    route.header.address_family = family;
    route.header.table = RouteHeader::RT_TABLE_MAIN;
    route.header.protocol = RouteProtocol::Static;
    route.header.scope = RouteScope::Host;
    route.header.kind = RouteType::Local;
    route.attributes.push(RouteAttribute::Oif(LOOPBACK_INDEX));
    request(RouteNetlinkMessage::NewRoute(route))
}

fn request(change: RouteNetlinkMessage) -> io::Result<()> {
    let mut message = NetlinkMessage::from(change);
    message.header.flags = NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK;
    message.finalize();
    let mut bytes = vec![0; message.buffer_len()];
    message.serialize(&mut bytes);

    let family = rustix::net::AddressFamily::NETLINK;
    let socket = rustix::net::socket_with(family, SocketType::RAW, SocketFlags::CLOEXEC, None)?;
    rustix::net::send(&socket, &bytes, SendFlags::empty())?;
    let mut answer = [0; 1024];
    let (length, _) = rustix::net::recv(&socket, &mut answer, RecvFlags::empty())?;
    let answer = NetlinkMessage::<RouteNetlinkMessage>::deserialize(&answer[..length]);
    match answer.map_err(io::Error::other)?.payload {
        NetlinkPayload::Error(error) if error.code.is_some() => Err(error.to_io()),
        _ => Ok(()),
    }
}

/// A raw socket that gets only the packets with which the kernel refuses a connection: those with the
/// flags RST and ACK, and the sequence number 0.
fn resets(domain: Domain) -> io::Result<Socket> {
    const LOAD_WORD: u16 = 0x20;
    const LOAD_BYTE: u16 = 0x30;
    const JUMP_IF_EQUAL: u16 = 0x15;
    const KEEP_BYTES: u16 = 0x06;
    const RST_AND_ACK: u32 = 0x14;

    let tcp = tcp_offset(domain == Domain::IPV4) as u32;
    let socket = Socket::new(domain, Type::RAW, Some(Protocol::TCP))?;
    socket.attach_filter(&[
        SockFilter::new(LOAD_BYTE, 0, 0, tcp + 13),
        SockFilter::new(JUMP_IF_EQUAL, 0, 3, RST_AND_ACK),
        SockFilter::new(LOAD_WORD, 0, 0, tcp + 4),
        SockFilter::new(JUMP_IF_EQUAL, 0, 1, 0),
        SockFilter::new(KEEP_BYTES, 0, 0, 64),
        SockFilter::new(KEEP_BYTES, 0, 0, 0),
    ])?;
    Ok(socket)
}

/// Where the TCP header starts in a packet from a raw socket. Only IPv4 includes its own header.
pub fn tcp_offset(is_ipv4: bool) -> usize {
    if is_ipv4 { 20 } else { 0 }
}
